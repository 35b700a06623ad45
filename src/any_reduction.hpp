// From a reduction as a value to its code.
#pragma once

#include <anyshmem/reduction.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

template <class T, class Use>
ANYSHMEM_HD void with_comparison(rocshmem::ROCSHMEM_OP op, Use use) {
  using namespace rocshmem;
  if (op == ROCSHMEM_MAX) return use(Reduction<T, ROCSHMEM_MAX>{});
  use(Reduction<T, ROCSHMEM_MIN>{});
}

template <class T, class Use>
ANYSHMEM_HD void with_arithmetic(rocshmem::ROCSHMEM_OP op, Use use) {
  using namespace rocshmem;
  if (op == ROCSHMEM_SUM) return use(Reduction<T, ROCSHMEM_SUM>{});
  if (op == ROCSHMEM_PROD) return use(Reduction<T, ROCSHMEM_PROD>{});
  with_comparison<T>(op, use);
}

template <class T, class Use>
ANYSHMEM_HD void with_logic(rocshmem::ROCSHMEM_OP op, Use use) {
  using namespace rocshmem;
  if (op == ROCSHMEM_AND) return use(Reduction<T, ROCSHMEM_AND>{});
  if (op == ROCSHMEM_OR) return use(Reduction<T, ROCSHMEM_OR>{});
  use(Reduction<T, ROCSHMEM_XOR>{});
}

// Calls `use` with a Reduction. A bitwise one serves every wider type too.
template <class Use>
ANYSHMEM_HD void with_reduction(ReductionId id, Use use) {
  if (id.op > rocshmem::ROCSHMEM_PROD) {
    if (id.type == ReductionId::int8) return with_logic<std::int8_t>(id.op, use);
    return with_logic<std::int16_t>(id.op, use);
  }
  switch (id.type) {
    case ReductionId::int8:
      return with_arithmetic<std::int8_t>(id.op, use);
    case ReductionId::int16:
      return with_arithmetic<std::int16_t>(id.op, use);
    case ReductionId::int32:
      return with_arithmetic<std::int32_t>(id.op, use);
    case ReductionId::int64:
      return with_arithmetic<std::int64_t>(id.op, use);
    case ReductionId::uint8:
      return with_comparison<std::uint8_t>(id.op, use);
    case ReductionId::uint16:
      return with_comparison<std::uint16_t>(id.op, use);
    case ReductionId::uint32:
      return with_comparison<std::uint32_t>(id.op, use);
    case ReductionId::uint64:
      return with_comparison<std::uint64_t>(id.op, use);
    case ReductionId::half:
      return with_arithmetic<Half>(id.op, use);
    case ReductionId::bfloat16:
      return with_arithmetic<BFloat16>(id.op, use);
    case ReductionId::float32:
      return with_arithmetic<float>(id.op, use);
    case ReductionId::float64:
      return with_arithmetic<double>(id.op, use);
    default:
      return;
  }
}

struct AnyReduction {
  ReductionId id;

  template <class... Arguments>
  ANYSHMEM_HD void combine(Arguments... arguments) const {
    with_reduction(id, [&](auto reduction) { reduction.template combine<false>(arguments...); });
  }
  template <class... Arguments>
  ANYSHMEM_HD void combine_messages(Arguments... arguments) const {
    with_reduction(id, [&](auto reduction) { reduction.combine_messages(arguments...); });
  }
};

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
