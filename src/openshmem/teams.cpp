// OpenSHMEM's teams, contexts and collectives.
#include <anyshmem/dispatch.hpp>

#include "api.hpp"
#include "openshmem/define.hpp"
#include "scan.hpp"

namespace anyshmem::openshmem {
namespace {

using namespace rocshmem;

static_assert(SHMEM_TEAM_NUM_CONTEXTS == ROCSHMEM_TEAM_NUM_CONTEXTS);

rocshmem_team_t core(shmem_team_t team) { return reinterpret_cast<rocshmem_team_t>(team); }

// Lasts for a split, and then hands the program its team.
class Wish {
 public:
  Wish(const shmem_team_config_t* config, long mask, shmem_team_t* result)
      : config_{config != nullptr && mask != 0 ? config->num_contexts : 0},
        mask_(mask),
        result_(result) {}
  Wish(const Wish&) = delete;
  Wish& operator=(const Wish&) = delete;
  ~Wish() {
    if (result_ != nullptr) *result_ = reinterpret_cast<shmem_team_t>(team_);
  }

  NewTeam wanted() { return {&config_, mask_, result_ != nullptr ? &team_ : nullptr}; }

 private:
  rocshmem_team_config_t config_;
  long mask_;
  shmem_team_t* result_;
  rocshmem_team_t team_ = nullptr;
};

int get_config(Call call, shmem_team_t team, long mask, shmem_team_config_t* config) {
  rocshmem_team_config_t found{};
  if (!get_config(call, core(team), mask, config != nullptr ? &found : nullptr)) return 1;
  if (config != nullptr && (mask & SHMEM_TEAM_NUM_CONTEXTS) != 0) *config = {found.num_contexts};
  return 0;
}

// Its contexts go with it, so their operations are completed first.
void destroy(Call call, shmem_team_t team) {
  quiet({call.name, 0, kEveryContext});
  destroy_team(call, core(team));
}

int create(Call call, shmem_team_t team, shmem_ctx_t* ctx) {
  if (ctx == nullptr) return 1;
  rocshmem_ctx_t made{};
  const bool is_made = create_context(call, core(team), &made);
  *ctx = context_of(made);
  return status_of(is_made);
}

int get_team(Call call, shmem_ctx_t ctx, shmem_team_t* team) {
  if (team == nullptr) return 1;
  *team = reinterpret_cast<shmem_team_t>(team_of(call, ctx).team());
  return status_of(*team != SHMEM_TEAM_INVALID);
}

int sync(Call call, shmem_team_t team) {
  meet<Meeting::sync>(call, Thread{}, Handle::of(team));
  return status_of(team != SHMEM_TEAM_INVALID);
}

std::int64_t count_of(std::size_t count) { return lesser(count, PTRDIFF_MAX); }

template <class T, ROCSHMEM_OP Op>
constexpr ReductionId kReduction = id_of(ReductionOf<T, Op>{});
template <ROCSHMEM_OP Op>
constexpr ReductionId kReduction<long double, Op>{ReductionId::long_double, Op};
template <ROCSHMEM_OP Op>
constexpr ReductionId kReduction<anyshmem_complexf, Op>{ReductionId::complex64, Op};
template <ROCSHMEM_OP Op>
constexpr ReductionId kReduction<anyshmem_complexd, Op>{ReductionId::complex128, Op};

// Programs seldom look at the status, so it tells only of SHMEM_TEAM_INVALID, and any other fault
// ends the job.
int on_team(Call call, const Collective& request, ReductionId reduction = {}) {
  if (request.team == nullptr) return 1;
  return library::run_collective(call.name, OnFault::end_job, request, reduction);
}

int on_team(Call call, const Collective& request, ReductionId reduction, Scan kind) {
  if (request.team == nullptr) return 1;
  scan(call, request, reduction, kind);
  return 0;
}

}  // namespace

ANYSHMEM_C_TEAM_CALLS
ANYSHMEM_C_COLLECTIVE_CALLS

}  // namespace anyshmem::openshmem
