// The program's files that hold kernels. Each has a constant block to be kept filled.
#pragma once

#include <anyshmem/library.hpp>

#include "gpu/gpu.hpp"

namespace anyshmem::kernel_files {

bool any_for(library::Enrolment::Target target);

// Fills every block, and those of files that are loaded later. Throws if no file has code for
// this GPU, and prints a line if only some have none.
void publish(Gpu& gpu, const GpuView& view);

// Empties every block, so that a kernel launched after finalize traps.
void withdraw();

// Null unless the CPU target is loaded.
Launcher* cpu_launcher();

// The CPU target's, and those on `gpu`, which may be null.
void wait_for_kernels(Gpu* gpu);

}  // namespace anyshmem::kernel_files
