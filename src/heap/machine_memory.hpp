// How much host memory there is.
#pragma once

#include <cstddef>
#include <string>

namespace anyshmem {

std::size_t installed_memory();

// What can be taken without swapping, within the limits of this process's control groups.
std::size_t available_memory();

// Such as "3 MiB", rounded up, for a message about what was asked.
std::string in_mebibytes(std::size_t bytes);

}  // namespace anyshmem
