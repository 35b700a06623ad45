// rocSHMEM keeps the tile templates' bodies under this name, so programs include it.
#pragma once

#include <rocshmem/rocshmem_TILE.hpp>
