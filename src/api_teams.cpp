// The public calls that make and destroy teams and contexts.
#include <atomic>
#include <rocshmem/rocshmem_CTX.hpp>
#include <rocshmem/rocshmem_TEAM.hpp>

#include "api.hpp"
#include "runtime.hpp"

namespace anyshmem {
namespace {

using namespace rocshmem;

bool names_contexts(long mask) { return (mask & ROCSHMEM_TEAM_NUM_CONTEXTS) != 0; }

}  // namespace

// A PE with nowhere to put the team still meets the others, with a triplet that makes none.
bool split(Call call, rocshmem_team_t parent, Triplet triplet, NewTeam wanted) {
  const TraceSpan span(call);
  return guarded(call, [&] {
    Teams& teams = runtime(call).teams();
    const bool has_config = wanted.config != nullptr && names_contexts(wanted.mask);
    std::optional<Handle> team;
    if (is_team(Handle::of(parent))) {
      team = teams.split(call, Handle::of(parent), wanted.result == nullptr ? Triplet{} : triplet,
                         has_config ? *wanted.config : rocshmem_team_config_t{});
    }
    if (wanted.result != nullptr) *wanted.result = team.value_or(Handle{0}).team();
    return team.has_value();
  });
}

bool split_2d(Call call, rocshmem_team_t parent, int xrange, NewTeam row, NewTeam column) {
  const int size = size_of(call, Handle::of(parent));
  const int rank = rank_in(call, Handle::of(parent));
  Triplet across{};
  Triplet down{};
  if (const int width = std::min(xrange, size); width >= 1) {
    const int first = rank - rank % width;
    across = {first, 1, std::min(width, size - first)};
    down = {rank % width, width, (size - rank % width - 1) / width + 1};
  }
  const bool has_row = split(call, parent, across, row);
  const bool has_column = split(call, parent, down, column);
  if (has_row && has_column) return true;
  if (has_row) destroy_team(call, std::exchange(*row.result, ROCSHMEM_TEAM_INVALID));
  if (has_column) destroy_team(call, std::exchange(*column.result, ROCSHMEM_TEAM_INVALID));
  return false;
}

void destroy_team(Call call, rocshmem_team_t team) {
  const TraceSpan span(call);
  if (team == ROCSHMEM_TEAM_INVALID || team == ROCSHMEM_TEAM_WORLD || team == ROCSHMEM_TEAM_SHARED)
    return;
  require_team(call, Handle::of(team));
  guarded(call, [&] { runtime(call).teams().destroy(call, Handle::of(team)); });
}

bool get_config(Call call, rocshmem_team_t team, long mask, rocshmem_team_config_t* config) {
  const Teams& teams = runtime(call).teams();
  if (!is_team(Handle::of(team))) return false;
  if (!names_contexts(mask)) return true;
  if (config == nullptr) return false;
  *config = teams.config(Handle::of(team));
  return true;
}

bool create_context(Call call, rocshmem_team_t team, rocshmem_ctx_t* ctx) {
  require_init(call);
  const TraceSpan span(call);
  if (ctx == nullptr) return false;
  // The names below these are those of rocshmem_ctx_array.
  static std::atomic<std::uintptr_t> last_name = 2 * kMostContexts;
  const bool is_valid = is_team(Handle::of(team));
  *ctx =
      is_valid ? rocshmem_ctx_t{reinterpret_cast<void*>(++last_name), team} : ROCSHMEM_CTX_INVALID;
  return is_valid;
}

}  // namespace anyshmem

namespace rocshmem {

using namespace anyshmem;

int rocshmem_team_split_strided(rocshmem_team_t parent_team, int start, int stride, int size,
                                const rocshmem_team_config_t* config, long config_mask,
                                rocshmem_team_t* new_team) {
  const Triplet triplet = stride < 1 ? Triplet{} : Triplet{start, stride, size};
  return split({__func__}, parent_team, triplet, {config, config_mask, new_team}) ? 0 : -1;
}

int rocshmem_team_split_2d(rocshmem_team_t parent_team, int xrange,
                           const rocshmem_team_config_t* xaxis_config, long xaxis_mask,
                           rocshmem_team_t* xaxis_team, const rocshmem_team_config_t* yaxis_config,
                           long yaxis_mask, rocshmem_team_t* yaxis_team) {
  return status_of(split_2d({__func__}, parent_team, xrange, {xaxis_config, xaxis_mask, xaxis_team},
                            {yaxis_config, yaxis_mask, yaxis_team}));
}

void rocshmem_team_destroy(rocshmem_team_t team) { destroy_team({__func__}, team); }

int rocshmem_team_get_config(rocshmem_team_t team, long config_mask,
                             rocshmem_team_config_t* config) {
  return status_of(get_config({__func__}, team, config_mask, config));
}

int rocshmem_ctx_create(std::int64_t /*options*/, rocshmem_ctx_t* ctx) {
  return status_of(create_context({__func__}, ROCSHMEM_TEAM_WORLD, ctx));
}

int rocshmem_team_create_ctx(rocshmem_team_t team, long /*options*/, rocshmem_ctx_t* ctx) {
  return status_of(create_context({__func__}, team, ctx));
}

void rocshmem_ctx_destroy(rocshmem_ctx_t ctx) {
  const TraceSpan span({__func__});
  quiet({__func__, 0, is_live(ctx) ? address_of(ctx.ctx_opaque) : kDefaultContext});
}

void* rocshmem_get_device_ctx() {
  require_init({__func__});
  return ROCSHMEM_CTX_DEFAULT.ctx_opaque;
}

}  // namespace rocshmem
