// A module that takes the library's calls from its header.
#include <hip/hip_runtime.h>

#include <rocshmem/rocshmem.hpp>

using namespace rocshmem;

#include "ring.hpp"
