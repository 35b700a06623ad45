// From a reduction as a value to its code.
#pragma once

#include <anyshmem/reduction.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

template <class T, class Use>
ANYSHMEM_HD void with_arithmetic(rocshmem::ROCSHMEM_OP op, Use use) {
  using namespace rocshmem;
  if (op == ROCSHMEM_SUM) return use(Reduction<T, ROCSHMEM_SUM>{});
  if (op == ROCSHMEM_MAX) return use(Reduction<T, ROCSHMEM_MAX>{});
  if (op == ROCSHMEM_MIN) return use(Reduction<T, ROCSHMEM_MIN>{});
  use(Reduction<T, ROCSHMEM_PROD>{});
}

// Calls `use` with a Reduction. Bitwise ones are the same for every width, so one serves all.
template <class Use>
ANYSHMEM_HD void with_reduction(ReductionId id, Use use) {
  using namespace rocshmem;
  if (id.op == ROCSHMEM_AND) return use(Reduction<std::int16_t, ROCSHMEM_AND>{});
  if (id.op == ROCSHMEM_OR) return use(Reduction<std::int16_t, ROCSHMEM_OR>{});
  if (id.op == ROCSHMEM_XOR) return use(Reduction<std::int16_t, ROCSHMEM_XOR>{});
  switch (id.type) {
    case ReductionId::int16:
      return with_arithmetic<std::int16_t>(id.op, use);
    case ReductionId::int32:
      return with_arithmetic<std::int32_t>(id.op, use);
    case ReductionId::int64:
      return with_arithmetic<std::int64_t>(id.op, use);
    case ReductionId::half:
      return with_arithmetic<Half>(id.op, use);
    case ReductionId::bfloat16:
      return with_arithmetic<BFloat16>(id.op, use);
    case ReductionId::float32:
      return with_arithmetic<float>(id.op, use);
    case ReductionId::float64:
      return with_arithmetic<double>(id.op, use);
  }
}

struct AnyReduction {
  ReductionId id;

  template <class... Arguments>
  ANYSHMEM_HD void combine(Arguments... arguments) const {
    with_reduction(id, [&](auto reduction) { reduction.combine(arguments...); });
  }
  template <class... Arguments>
  ANYSHMEM_HD void combine_messages(Arguments... arguments) const {
    with_reduction(id, [&](auto reduction) { reduction.combine_messages(arguments...); });
  }
};

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
