#include "scan.hpp"

#include <anyshmem/dispatch.hpp>
#include <array>
#include <memory>

#include "host_reduction.hpp"
#include "job.hpp"
#include "ledger.hpp"

namespace anyshmem {
namespace {

// All members' copies of a piece stay in the second cache together.
constexpr std::size_t kMostAtOnce = 256 * kKiB;

// Replaces each member's copy of the range with the total up to it.
void scan_piece(Call call, const Team& team, char* symmetric, std::size_t bytes,
                ReductionId reduction, Scan kind, char* totals) {
  // Block 0 is zeros, and block i + 1 the total up to member i.
  const auto block = [&](int index) { return totals + index * bytes; };
  std::fill_n(totals, bytes, 0);
  for (int rank = 0; rank < team.size; ++rank) {
    transfer<Direction::get>(call, Thread{}, block(rank + 1), symmetric, bytes, team.pe(rank),
                             Done::after_quiet);
  }
  quiet(call);
  for (int rank = 0; rank < team.size; ++rank) {
    char* const total = block(rank + 1);
    if (rank != 0) {
      reduce_on_host(reduction, std::array<const char*, 2>{block(rank), total}, {&total, 1}, bytes);
    }
    transfer<Direction::put>(call, Thread{}, symmetric,
                             kind == Scan::inclusive ? total : block(rank), bytes, team.pe(rank),
                             Done::after_quiet);
  }
  quiet(call);
}

}  // namespace

// In place on `dest`, as a reduce: each member does one slice for all, between two barriers.
void scan(Call call, const Collective& request, ReductionId reduction, Scan kind) {
  const TraceSpan span(call);
  admit(call, OnFault::end_job, request);
  const Team team(Handle::of(request.team));
  const std::size_t bytes = block_bytes(request);
  const Intent intent{.kind = Intent::scan,
                      .variant = kind == Scan::inclusive,
                      .type = static_cast<std::uint8_t>(reduction.type),
                      .bytes = bytes};
  guarded(call, [&] {
    if (request.dest != request.source) {
      transfer<Direction::put>(call, Thread{}, request.dest, request.source, bytes,
                               library::view.my_pe, Done::after_quiet);
    }
    meet(call, team.handle, intent);
    const std::size_t slice = round_up(bytes / team.size + 1, SlotLayout::kLine);
    const std::size_t start = std::min(team.rank * slice, bytes);
    const std::size_t end = std::min(start + slice, bytes);
    const std::size_t piece =
        std::min(round_up(kMostAtOnce / team.size, SlotLayout::kLine), end - start);
    const auto totals = std::make_unique_for_overwrite<char[]>((team.size + 1) * piece);
    for (std::size_t at = start; at < end; at += piece) {
      scan_piece(call, team, static_cast<char*>(request.dest) + at, std::min(piece, end - at),
                 reduction, kind, totals.get());
    }
    meet(call, team.handle, intent);
  });
}

}  // namespace anyshmem
