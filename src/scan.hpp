// Prefix reductions on the host, over any path.
#pragma once

#include <anyshmem/work.hpp>

namespace anyshmem {

// Whether a member's result takes in its own source. Without, the first member's is zeros.
enum class Scan { exclusive, inclusive };

// `request` is that of a reduce.
void scan(Call call, const Collective& request, ReductionId reduction, Scan kind);

}  // namespace anyshmem
