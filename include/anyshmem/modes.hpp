// The modes for finding faults: checked, reordering and traced. Each closes the usual route, so
// that an access pays nothing for it while it is off.
#pragma once

#include <anyshmem/group.hpp>
#include <anyshmem/refuse.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

#ifdef ROCSHMEM_CHECKED
inline constexpr bool kIsCompiledChecked = true;
#else
inline constexpr bool kIsCompiledChecked = false;
#endif

ANYSHMEM_HD bool is_checked() {
  return kIsCompiledChecked ||
         (ANYSHMEM_GPU_PASS == 0 && ANYSHMEM_UNLIKELY(target::view().is_checked));
}

ANYSHMEM_HD bool reorders() {
  return ANYSHMEM_GPU_PASS == 0 && ANYSHMEM_UNLIKELY(target::view().reorders);
}

ANYSHMEM_HD bool traces() {
  return ANYSHMEM_UNLIKELY(target::view().traces) && !target::in_kernel();
}

// Only the host knows the blocks, so a GPU asks it and waits.
ANYSHMEM_HD void check_block([[maybe_unused]] Call call, [[maybe_unused]] const void* start,
                             std::size_t bytes) {
  if (!is_checked() || bytes == 0) return;
#if !ANYSHMEM_GPU_PASS
  library::check_block(call, start, bytes);
#elif defined(ROCSHMEM_CHECKED)
  submit(call, QueueSlot::check, [&](QueueSlot& slot) {
    write_report(slot, call, {Misuse::outside_block, 0, address_of(start), bytes});
  });
#endif
}

// Synchronises the group, if it checks.
template <class Group, class T>
ANYSHMEM_HD void check_agreement(Call call, Group group, Argument argument, T value) {
  if (Group::kLanes == 1 || !is_checked()) return;
  std::uint64_t mine = 0;
  if constexpr (std::is_pointer_v<T>) {
    mine = address_of(value);
  } else {
    mine = static_cast<std::uint64_t>(value);
  }
  if (const std::uint64_t first = group.share(mine); first != mine) {
    refuse(call, {Misuse::disagreement, static_cast<int>(argument), mine, first});
  }
}

template <class Group>
ANYSHMEM_HD void check_agreement(Call call, Group group, const void* dest, const void* source,
                                 std::size_t bytes) {
  check_agreement(call, group, Argument::context, call.context);
  check_agreement(call, group, Argument::dest, dest);
  check_agreement(call, group, Argument::source, source);
  check_agreement(call, group, Argument::size, bytes);
}

// A host call, on the timeline. One within another counts for nothing.
class TraceSpan {
 public:
#if ANYSHMEM_GPU_PASS
  ANYSHMEM_HD explicit TraceSpan(Call /*call*/) {}
#else
  ANYSHMEM_HD explicit TraceSpan(Call call)
      : is_open_(traces() && library::begin_span(call.name)) {}
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;
  ANYSHMEM_HD ~TraceSpan() {
    if (ANYSHMEM_UNLIKELY(is_open_)) library::end_span();
  }

 private:
  bool is_open_;
#endif
};

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
