// How much host memory there is.
#pragma once

#include <cstddef>

namespace anyshmem {

std::size_t installed_memory();

// What can be taken without swapping, within the limits of this process's control groups.
std::size_t available_memory();

}  // namespace anyshmem
