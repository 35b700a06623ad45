// Stream calls: from their arguments to launches of the library's kernel.
#pragma once

#include "launcher.hpp"

namespace anyshmem {

// Queues the step of a collective that moves its data, on as much of the GPU as it can use.
void enqueue_moves(Launcher& launcher, void* stream, const Collective& request,
                   ReductionId reduction, unsigned steps);

// Both ends are in memory that kernels reach.
void enqueue_strided(Launcher& launcher, void* stream, char* to, const char* from, Axis elements,
                     unsigned size);

}  // namespace anyshmem
