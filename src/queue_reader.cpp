#include "queue_reader.hpp"

#include <anyshmem/dispatch.hpp>
#include <atomic>

#include "net/collectives.hpp"
#include "runtime.hpp"

namespace anyshmem {
namespace {

// Stores the number once its last copy has gone, which releases what came before to the kernel.
template <class Word>
Waiter store_when_done(Word& word, Word number) {
  return {&word,
          [number](Word* at) { std::atomic_ref(*at).store(number, std::memory_order_release); }};
}

// The bytes from the lowest of some rows to the end of the highest.
struct Span {
  Span(std::size_t run, std::size_t rows, std::ptrdiff_t stride) {
    const auto reach = static_cast<std::ptrdiff_t>(rows - 1) * stride;
    lowest = std::min<std::ptrdiff_t>(reach, 0);
    bytes = run + std::abs(reach);
  }

  std::ptrdiff_t lowest;  // From the first row.
  std::size_t bytes;
};

// A GPU checks only that a range starts within a heap's window.
void check_range(Call call, const void* far, std::size_t run, std::size_t rows = 1,
                 std::ptrdiff_t stride = 0) {
  const FarAddress place = FarAddress::of(far);
  const auto [below, bytes] = Span(run, rows, stride);
  const std::uintptr_t lowest = library::view.segments[place.segment].base + place.offset + below;
  if (!is_in(static_cast<SegmentId>(place.segment), reinterpret_cast<const void*>(lowest), bytes)) {
    library::refuse(call, {Misuse::unreachable, place.pe, lowest, bytes});
  }
}

}  // namespace

bool QueueReader::serve() {
  const std::uint32_t before = taken_;
  while (taken_ - before < kQueueSlots && (network_ == nullptr || !network_->is_full())) {
    QueueSlot& slot = mailbox_.slots[taken_ % kQueueSlots];
    if (target::load_acquire(&slot.sent) != taken_ + 1) break;
    serve(slot, store_when_done(slot.answered, ++taken_));
  }
  return taken_ != before;
}

void QueueReader::serve(QueueSlot& slot, const Waiter& answer) {
  switch (slot.kind) {
    case QueueSlot::report:
      library::refuse({slot.data, slot.what_failed.team}, slot.what_failed.misuse);
    case QueueSlot::check:
      return library::check_block({slot.data},
                                  reinterpret_cast<const void*>(slot.what_failed.misuse.value),
                                  slot.what_failed.misuse.bytes);
    case QueueSlot::atomic:
      return serve_atomic(slot, answer);
    case QueueSlot::put:
    case QueueSlot::get:
      return serve_transfer(slot, answer);
    case QueueSlot::quiet:
      return network_->quiet(slot.context, answer);
    case QueueSlot::errand:
      return start_errand(slot);
  }
}

void QueueReader::serve_atomic(QueueSlot& slot, const Waiter& answer) {
  const AtomicRequest& request = slot.atomic_request;
  if (!FarAddress::is_one(request.address)) {
    slot.reply = execute(request);
    return;
  }
  check_range({"an atomic in a kernel"}, request.address, request.bytes);
  const bool fetches = slot.done == Done::on_return;
  network_->atomic(slot.context, request, fetches ? &slot.reply : nullptr, false,
                   fetches ? answer : nullptr);
}

void QueueReader::serve_transfer(QueueSlot& slot, const Waiter& answer) {
  const bool is_put = slot.kind == QueueSlot::put;
  const Call call{is_put ? "a put in a kernel" : "a get in a kernel"};
  FarTransfer transfer = slot.transfer;
  const char* const local = is_put ? transfer.from : transfer.to;
  const bool is_in_slot = local == nullptr;
  if (is_in_slot) {
    // Only a null buffer of the program's can make it so.
    if (transfer.run * transfer.rows.count > sizeof slot.data)
      library::refuse(call, {Misuse::null_buffer, 0, 0, transfer.run});
    (is_put ? transfer.rows.from : transfer.rows.to) = static_cast<std::ptrdiff_t>(transfer.run);
    is_put ? transfer.from = slot.data : transfer.to = slot.data;
  }

  if (const FarAddress to = FarAddress::of(transfer.to); is_put && to.segment == kUploadSegment) {
    std::vector<char>& upload = uploads_[to.offset >> kUploadBits];
    const std::size_t at = static_cast<std::uint32_t>(to.offset);
    upload.resize(std::max(upload.size(), at + transfer.run));
    std::copy_n(slot.data, transfer.run, &upload[at]);
    return;
  }
  check_range(call, is_put ? transfer.to : transfer.from, transfer.run, transfer.rows.count,
              is_put ? transfer.rows.to : transfer.rows.from);
  if (!is_in_slot) {
    const Span span(transfer.run, transfer.rows.count,
                    is_put ? transfer.rows.from : transfer.rows.to);
    running().memory().note_kernel_buffer(local + span.lowest, span.bytes);
  }
  const bool on_gpu = !is_in_slot && running().needs_gpu(local);
  const Waiter waiter = is_in_slot || slot.done == Done::on_return ? answer : nullptr;
  is_put ? network_->put(slot.context, transfer, on_gpu, waiter, slot.burst + std::uint64_t{1})
         : network_->get(slot.context, transfer, on_gpu, waiter);
}

void QueueReader::start_errand(QueueSlot& slot) {
  Errand errand = slot.errand_request;
  const Handle team = Handle::of(errand.request.team);
  const Call call{errand.is_barrier ? "a barrier in a kernel" : "a collective in a kernel"};
  std::uint64_t& count = mailbox_.errands_done[team.slot()];
  slot.reply = ++errands_started_[team.slot()];
  if (slot.reply != target::load_acquire(&count) + 1) {
    library::refuse(call, {Misuse::team_in_use, 0, team.bits, 0});
  }
  Waiter done = store_when_done(count, slot.reply);
  if (!Team(team).has_far_members()) return network_->quiet(kEveryContext, done);

  if (!errand.is_barrier && !errand.is_uploaded && errand.request.source != nullptr) {
    running().memory().note_kernel_buffer(errand.request.source,
                                          source_bytes_of(errand.request, Team(team).size));
  }
  std::vector<char> upload;
  if (errand.is_uploaded) upload = std::move(uploads_.extract(team.slot()).mapped());
  running().runners().start(
      [call, errand, team, upload = std::move(upload), done = std::move(done)]() mutable {
        const WaitsAs role(errand.is_timed ? WaitsAs::timed_errand : WaitsAs::errand);
        if (errand.is_uploaded) errand.request.source = upload.data();
        guarded(call, [&] {
          const FarTeam members(call, team, FarTeam::Caller::kernel);
          errand.is_barrier ? members.barrier() : members.run(errand.request, errand.reduction);
        });
      });
}

}  // namespace anyshmem
