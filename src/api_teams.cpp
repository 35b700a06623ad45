// The public calls that make and destroy teams and contexts.
#include <atomic>
#include <rocshmem/rocshmem_CTX.hpp>
#include <rocshmem/rocshmem_TEAM.hpp>

#include "runtime.hpp"

namespace rocshmem {
namespace {

using namespace anyshmem;

bool names_contexts(long mask) { return (mask & ROCSHMEM_TEAM_NUM_CONTEXTS) != 0; }

// A PE with nowhere to put the team still meets the others, with a triplet that makes none.
bool split(Call call, rocshmem_team_t parent, Triplet triplet, const rocshmem_team_config_t* config,
           long mask, rocshmem_team_t* result) {
  const TraceSpan span(call);
  return guarded(call, [&] {
    Teams& teams = runtime(call).teams();
    std::optional<Handle> team;
    if (is_team(Handle::of(parent))) {
      team = teams.split(
          call, Handle::of(parent), result == nullptr ? Triplet{} : triplet,
          config != nullptr && names_contexts(mask) ? *config : rocshmem_team_config_t{});
    }
    if (result != nullptr) *result = team.value_or(Handle{0}).team();
    return team.has_value();
  });
}

int create_context(Call call, rocshmem_team_t team, rocshmem_ctx_t* ctx) {
  require_init(call);
  const TraceSpan span(call);
  if (ctx == nullptr) return ROCSHMEM_ERROR;
  // The names below these are those of rocshmem_ctx_array.
  static std::atomic<std::uintptr_t> last_name = 2 * kMostContexts;
  const bool is_valid = is_team(Handle::of(team));
  *ctx =
      is_valid ? rocshmem_ctx_t{reinterpret_cast<void*>(++last_name), team} : ROCSHMEM_CTX_INVALID;
  return is_valid ? ROCSHMEM_SUCCESS : ROCSHMEM_ERROR;
}

}  // namespace

int rocshmem_team_split_strided(rocshmem_team_t parent_team, int start, int stride, int size,
                                const rocshmem_team_config_t* config, long config_mask,
                                rocshmem_team_t* new_team) {
  return split({__func__}, parent_team, {start, stride, size}, config, config_mask, new_team) ? 0
                                                                                              : -1;
}

int rocshmem_team_split_2d(rocshmem_team_t parent_team, int xrange,
                           const rocshmem_team_config_t* xaxis_config, long xaxis_mask,
                           rocshmem_team_t* xaxis_team, const rocshmem_team_config_t* yaxis_config,
                           long yaxis_mask, rocshmem_team_t* yaxis_team) {
  const Call call{__func__};
  const int size = size_of(call, Handle::of(parent_team));
  const int rank = rank_in(call, Handle::of(parent_team));
  Triplet row{};
  Triplet column{};
  if (const int width = std::min(xrange, size); width >= 1) {
    const int first = rank - rank % width;
    row = {first, 1, std::min(width, size - first)};
    column = {rank % width, width, (size - rank % width - 1) / width + 1};
  }
  const bool has_row = split(call, parent_team, row, xaxis_config, xaxis_mask, xaxis_team);
  const bool has_column = split(call, parent_team, column, yaxis_config, yaxis_mask, yaxis_team);
  if (has_row && has_column) return ROCSHMEM_SUCCESS;
  if (has_row) rocshmem_team_destroy(std::exchange(*xaxis_team, ROCSHMEM_TEAM_INVALID));
  if (has_column) rocshmem_team_destroy(std::exchange(*yaxis_team, ROCSHMEM_TEAM_INVALID));
  return ROCSHMEM_ERROR;
}

void rocshmem_team_destroy(rocshmem_team_t team) {
  const Call call{__func__};
  const TraceSpan span(call);
  if (team == ROCSHMEM_TEAM_INVALID || team == ROCSHMEM_TEAM_WORLD || team == ROCSHMEM_TEAM_SHARED)
    return;
  require_team(call, Handle::of(team));
  guarded(call, [&] { runtime(call).teams().destroy(call, Handle::of(team)); });
}

int rocshmem_team_get_config(rocshmem_team_t team, long config_mask,
                             rocshmem_team_config_t* config) {
  const Teams& teams = runtime({__func__}).teams();
  if (!is_team(Handle::of(team))) return ROCSHMEM_ERROR;
  if (!names_contexts(config_mask)) return ROCSHMEM_SUCCESS;
  if (config == nullptr) return ROCSHMEM_ERROR;
  *config = teams.config(Handle::of(team));
  return ROCSHMEM_SUCCESS;
}

int rocshmem_ctx_create(std::int64_t /*options*/, rocshmem_ctx_t* ctx) {
  return create_context({__func__}, ROCSHMEM_TEAM_WORLD, ctx);
}

int rocshmem_team_create_ctx(rocshmem_team_t team, long /*options*/, rocshmem_ctx_t* ctx) {
  return create_context({__func__}, team, ctx);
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
