// Turns the table of OpenSHMEM's calls into definitions.
#pragma once

#define ANYSHMEM_DEFINES_C_CALLS
#include <anyshmem/openshmem/pshmem.h>

#include <anyshmem/context.hpp>

#include "job.hpp"

// The table names the parameters that nothing uses, such as pSync, for those who read the header.
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define ANYSHMEM_C_INLINING
#define ANYSHMEM_C_CALL_ON(name) {name}
#define ANYSHMEM_C_CALL_ON_ctx(name) call_on(name, ctx)

// Within namespace anyshmem::openshmem. The body may use `call`.
#define ANYSHMEM_C_NAMED(Result, on, stem, name, parameters, ...)                           \
  ANYSHMEM_C_API ANYSHMEM_C_INLINING Result pshmem##on##_##stem##name parameters {          \
    [[maybe_unused]] const Call call = ANYSHMEM_C_CALL_ON##on("shmem" #on "_" #stem #name); \
    return static_cast<Result>(__VA_ARGS__);                                                \
  }                                                                                         \
  ANYSHMEM_C_API Result shmem##on##_##stem##name parameters                                 \
      __attribute__((weak, alias("pshmem" #on "_" #stem #name)));

namespace anyshmem::openshmem {

// A context is its name, above the bits of its team's handle that give the slot.
inline constexpr unsigned kSlotBits = 16;
inline constexpr std::uint64_t kSlotMask = (1U << kSlotBits) - 1;

inline shmem_ctx_t context_of(rocshmem::rocshmem_ctx_t ctx) {
  return reinterpret_cast<shmem_ctx_t>(address_of(ctx.ctx_opaque) << kSlotBits |
                                       (address_of(ctx.team_opaque) & kSlotMask));
}

// Zero if the context is invalid, or its team destroyed.
inline Handle team_of(Call call, shmem_ctx_t ctx) {
  const Handle team{address_of(ctx) & kSlotMask};
  if (ANYSHMEM_LIKELY(team.bits == Handle::kWorld) || team.bits == 0) return team;
  require_init(call);
  return {team.bits == Handle::kShared
              ? library::view.shared_team
              : target::load_acquire(library::view.live_teams + team.slot())};
}

inline Call call_on(const char* name, shmem_ctx_t ctx) {
  const Handle team = team_of({name}, ctx);
  if (ANYSHMEM_UNLIKELY(team.bits == 0)) {
    fail({name}, ctx == SHMEM_CTX_INVALID ? "the context is SHMEM_CTX_INVALID"
                                          : "the context's team was destroyed");
  }
  return {name, team.bits, address_of(ctx) >> kSlotBits};
}

}  // namespace anyshmem::openshmem
