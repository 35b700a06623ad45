// ROCSHMEM_TRACE: the host's and streams' calls, in the JSON format that Perfetto reads. Every PE
// adds to the one file, which is whole after each write, so a job that fails leaves a trace too.
#pragma once

#include <anyshmem/request.hpp>
#include <functional>
#include <string>

#include "bootstrap/mesh.hpp"
#include "launcher.hpp"

namespace anyshmem::trace {

// Collective. `path` is empty on a PE that is not traced. A later init adds to the same trace.
void start(const Mesh& mesh, const std::string& path);
void stop();

enum class Patience { none, full };
// Without patience it gives up if another PE is writing.
void flush(Patience patience);

// Calls `enqueue`, and shows when the stream runs what that has queued.
void on_stream(Call call, Launcher& launcher, void* stream, const std::function<void()>& enqueue);

}  // namespace anyshmem::trace
