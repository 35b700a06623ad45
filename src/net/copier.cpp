#include "net/copier.hpp"

#include "host_reduction.hpp"
#include "rows.hpp"

namespace anyshmem {

void Copier::copy(char* to, const char* from, std::size_t run, Axis rows, bool on_gpu) {
  if (on_gpu) {
    is_pending_ = true;
    return gpu_->copy(to, from, rows, run);
  }
  finish();
  copy_rows_on_host(to, from, run, rows);
  target::fence_acq_rel();  // This copy before the next.
}

void Copier::execute(AtomicRequest request, std::uint64_t* old, bool on_gpu) {
  if (on_gpu) {
    is_pending_ = true;
    return gpu_->execute(request, old);
  }
  finish();
  const std::uint64_t value = anyshmem::execute(request);
  if (old != nullptr) *old = value;
}

void Copier::combine(char* to, Members members, SegmentId segment, const char* symmetric,
                     std::size_t bytes, ReductionId reduction) {
  std::vector<const char*> terms(members.size);
  const auto staged =
      std::make_unique_for_overwrite<char[]>(is_on_gpu(segment) ? members.size * bytes : 0);
  for (int rank = 0; rank < members.size; ++rank) {
    terms[rank] = translate(segment, symmetric, members.pe(rank));
    if (!is_on_gpu(segment)) continue;
    copy(&staged[rank * bytes], terms[rank], bytes, {1, 0, 0}, true);
    terms[rank] = &staged[rank * bytes];
  }
  finish();
  reduce_on_host(reduction, terms, {&to, 1}, bytes);
}

void Copier::finish() {
  if (std::exchange(is_pending_, false)) gpu_->finish();
}

void Copier::settle(Link::Body landed) {
  if (!landed.on_gpu) return;
  char byte = 0;
  copy(&byte, landed.start + landed.bytes - 1, 1, {1, 0, 0}, true);
  finish();
}

}  // namespace anyshmem
