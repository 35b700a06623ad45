// A mixture-of-experts layer in bfloat16. Each token goes once to every PE that holds some of its
// experts. That PE applies them and sends back one row, and the token's own PE adds up the rows.
//
// A PE has room for all the tokens of each peer, so none has to ask before it sends, and each
// direction costs one signal to each peer. Only one work-group of a kernel ever waits, so the grids
// may have any size, on a shared GPU too.
#include "example.hpp"

using namespace rocshmem;
using namespace example;

namespace {

constexpr int kMostChoices = 8;
constexpr int kMostPes = 64;
constexpr int kPackSize = 8;

// What a thread loads at once.
struct alignas(16) Pack {
  __hip_bfloat16 values[kPackSize];
};

// The router's choice for a token. It travels with the token.
struct alignas(16) Route {
  std::uint64_t pes;  // A bit for each PE that holds some of the experts.
  int token;
  int experts[kMostChoices];
  float weights[kMostChoices];  // Zero for a choice that is not used.
};

// Zero between kernels.
struct Counters {
  unsigned rows_sent[kMostPes];
  unsigned groups_done;
};

struct Layer {
  int tokens = 16;  // On each PE, as are the experts.
  int experts = 8;
  int hidden = 512;
  int top = 4;
  // A row's values beyond these stay behind, to show what the rest of a round costs.
  int sent = 65536;

  const Pack* input = nullptr;
  const Route* routes = nullptr;
  Pack* output = nullptr;
  Counters* counters = nullptr;

  // These are symmetric, with a part for each peer.
  Pack* inbox = nullptr;  // Its tokens, with no gaps, in any order.
  Route* inbox_routes = nullptr;
  Pack* results = nullptr;  // What it made of this PE's tokens, each in the token's place.
  std::uint64_t* dispatched = nullptr;  // Signals: the round, and the number of rows below it.
  std::uint64_t* returned = nullptr;

  __host__ __device__ int packs() const { return hidden / kPackSize; }
  __host__ __device__ std::size_t sent_bytes() const { return sent * sizeof(__hip_bfloat16); }
  __host__ __device__ std::size_t row_start(int pe, int row) const {
    return std::size_t{1} * (pe * tokens + row) * packs();
  }
};

// An expert only scales its tokens. The factor changes, so that a stale row gives a wrong answer.
__host__ __device__ float factor_of(int expert, int round) { return 1 + (expert + round) % 4; }

// Ends a kernel. The last work-group to get here tells every PE that this one's rows have landed,
// and waits until each has said the same.
__device__ void trade_signals(Counters* counters, std::uint64_t* signals, int round) {
  __shared__ bool is_last;
  __syncthreads();
  if (threadIdx.x == 0) {
    rocshmem_fence();  // This work-group's puts before its count.
    is_last = atomicAdd(&counters->groups_done, 1U) == gridDim.x - 1;
  }
  __syncthreads();
  const int peer = threadIdx.x;
  if (!is_last || peer >= rocshmem_n_pes()) return;

  rocshmem_fence();  // Every work-group's puts and counts before the signal.
  if (peer == 0) counters->groups_done = 0;
  const std::uint64_t stamp = (std::uint64_t{1} << 32) * round;
  const unsigned rows = atomicExch(&counters->rows_sent[peer], 0U);
  rocshmem_uint64_atomic_set(&signals[rocshmem_my_pe()], stamp + rows, peer);
  rocshmem_uint64_wait_until(&signals[peer], ROCSHMEM_CMP_GE, stamp);
}

// A wave takes a token and a PE at a time. The inbox is free: its PE has returned the last round.
__global__ void __launch_bounds__(kThreads, kGroupsPerProcessor) dispatch(Layer layer, int round) {
  const int pe = rocshmem_my_pe();
  const int n_pes = rocshmem_n_pes();
  const int wave = (blockIdx.x * kThreads + threadIdx.x) / warpSize;
  const int waves = gridDim.x * kThreads / warpSize;
  for (int pair = wave; pair < layer.tokens * n_pes; pair += waves) {
    const int token = pair / n_pes;
    const int peer = pair % n_pes;
    const Route* route = &layer.routes[token];
    if ((route->pes >> peer & 1) == 0) continue;

    int row = 0;
    if (threadIdx.x % warpSize == 0) row = atomicAdd(&layer.counters->rows_sent[peer], 1U);
    row = __shfl(row, 0);
    rocshmem_putmem_nbi_wave(&layer.inbox_routes[pe * layer.tokens + row], route, sizeof(Route),
                             peer);
    rocshmem_putmem_nbi_wave(layer.inbox + layer.row_start(pe, row),
                             layer.input + layer.row_start(0, token), layer.sent_bytes(), peer);
  }
  trade_signals(layer.counters, layer.dispatched, round);
}

// A work-group takes a row at a time, and works on it in place.
__global__ void __launch_bounds__(kThreads, kGroupsPerProcessor)
    apply_and_return(Layer layer, int round) {
  const int pe = rocshmem_my_pe();
  const int n_pes = rocshmem_n_pes();
  for (int pair = blockIdx.x; pair < layer.tokens * n_pes; pair += gridDim.x) {
    const int row = pair / n_pes;
    const int peer = pair % n_pes;
    if (row >= static_cast<int>(layer.dispatched[peer] & 0xffffffff)) continue;

    const Route& route = layer.inbox_routes[peer * layer.tokens + row];
    float gain = 0;
    for (int i = 0; i < kMostChoices; ++i) {
      const int own_expert = route.experts[i] - pe * layer.experts;
      if (own_expert >= 0 && own_expert < layer.experts) {
        gain += route.weights[i] * factor_of(route.experts[i], round);
      }
    }
    Pack* packs = layer.inbox + layer.row_start(peer, row);
    for (int i = threadIdx.x; i < layer.packs(); i += kThreads) {
      Pack pack = packs[i];
      for (auto& value : pack.values) value = gain * static_cast<float>(value);
      packs[i] = pack;
    }
    rocshmem_putmem_nbi_wg(layer.results + layer.row_start(pe, route.token), packs,
                           layer.sent_bytes(), peer);
  }
  trade_signals(layer.counters, layer.returned, round);
}

__global__ void combine(Layer layer) {
  const int packs = layer.tokens * layer.packs();
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < packs; i += gridDim.x * kThreads) {
    float sums[kPackSize] = {};
    for (std::uint64_t pes = layer.routes[i / layer.packs()].pes; pes != 0; pes &= pes - 1) {
      const int peer = __ffsll(static_cast<long long>(pes)) - 1;
      const Pack pack = layer.results[layer.row_start(peer, 0) + i];
      for (int j = 0; j < kPackSize; ++j) sums[j] += static_cast<float>(pack.values[j]);
    }
    Pack total;
    for (int j = 0; j < kPackSize; ++j) total.values[j] = sums[j];
    layer.output[i] = total;
  }
}

// Different experts for each token, with weights that keep every sum exact in bfloat16.
std::vector<Route> route_at_random(const Layer& layer) {
  const int all_experts = rocshmem_n_pes() * layer.experts;
  std::uint64_t draws = (std::uint64_t{1} << 48) * (rocshmem_my_pe() + 1);
  std::vector<Route> routes(layer.tokens);
  for (int token = 0; token < layer.tokens; ++token) {
    Route& route = routes[token];
    route.token = token;
    for (int chosen = 0; chosen < layer.top;) {
      const int expert = random_bits(draws++) % all_experts;
      if (std::count(route.experts, route.experts + chosen, expert) != 0) continue;
      route.pes |= std::uint64_t{1} << expert / layer.experts;
      route.experts[chosen] = expert;
      route.weights[chosen++] = (1 + random_bits(draws++) % 2) / 8.0F;
    }
  }
  return routes;
}

float input_value(const Layer& layer, int token, int element) {
  return small_integer(layer.row_start(rocshmem_my_pe(), token) * kPackSize + element);
}

std::vector<Pack> make_input(const Layer& layer) {
  std::vector<Pack> input(layer.row_start(1, 0));
  for (int token = 0; token < layer.tokens; ++token) {
    Pack* row = &input[layer.row_start(0, token)];
    for (int i = 0; i < layer.hidden; ++i) {
      row[i / kPackSize].values[i % kPackSize] = input_value(layer, token, i);
    }
  }
  return input;
}

bool is_right(const Layer& layer, const std::vector<Route>& routes, int round) {
  const std::vector<Pack> output = to_host(layer.output, layer.row_start(1, 0));
  for (const Route& route : routes) {
    float gain = 0;
    for (int i = 0; i < layer.top; ++i)
      gain += route.weights[i] * factor_of(route.experts[i], round);
    const Pack* row = &output[layer.row_start(0, route.token)];
    for (int i = 0; i < layer.hidden; ++i) {
      const auto value = static_cast<float>(row[i / kPackSize].values[i % kPackSize]);
      if (value != (i < layer.sent ? gain * input_value(layer, route.token, i) : 0)) return false;
    }
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  rocshmem_init();
  Layer layer;
  int rounds = 3;
  parse(argc, argv,
        {{"--tokens", &layer.tokens, 65536},
         {"--hidden", &layer.hidden, 65536, kPackSize},
         {"--experts", &layer.experts, 4096},
         {"--top", &layer.top, kMostChoices},
         {"--sent", &layer.sent, 65536, kPackSize},
         {"--rounds", &rounds, 1000000}});
  layer.sent = std::min(layer.sent, layer.hidden);
  const int n_pes = rocshmem_n_pes();
  require(n_pes <= kMostPes, "there are more than 64 PEs");
  require(layer.top <= n_pes * layer.experts, "--top is more than the number of experts");

  const std::vector<Route> routes = route_at_random(layer);
  const auto device_routes = to_device(routes);
  const auto input = to_device(make_input(layer));
  const auto output = to_device(std::vector<Pack>(layer.row_start(1, 0)));
  const auto counters = to_device(std::vector<Counters>(1));
  layer.routes = device_routes.get();
  layer.input = input.get();
  layer.output = output.get();
  layer.counters = counters.get();
  layer.inbox = symmetric<Pack>(layer.row_start(n_pes, 0));
  layer.inbox_routes = symmetric<Route>(n_pes * layer.tokens);
  layer.results = symmetric<Pack>(layer.row_start(n_pes, 0));
  layer.dispatched = symmetric<std::uint64_t>(n_pes);
  layer.returned = symmetric<std::uint64_t>(n_pes);

  const int pairs = layer.tokens * n_pes;
  const int sending_grid = grid_for(pairs / 8);
  const int expert_grid = grid_for(layer.row_start(n_pes, 0) / (2 * kThreads));
  const int combining_grid = grid_for(layer.tokens * layer.packs() / kThreads);
  int round = 0;
  const auto launch = [&](int count) {
    for (int i = 0; i < count; ++i) {
      ++round;
      hipLaunchKernelGGL(dispatch, sending_grid, kThreads, 0, nullptr, layer, round);
      hipLaunchKernelGGL(apply_and_return, expert_grid, kThreads, 0, nullptr, layer, round);
      hipLaunchKernelGGL(combine, combining_grid, kThreads, 0, nullptr, layer);
    }
  };
  launch(1);  // Loads the kernels.
  const double seconds = seconds_for([&] { launch(rounds); });

  report(
      is_right(layer, routes, round),
      "moe: %d PEs, %d tokens each, hidden %d, top %d of %d: right on every PE, %.2f us a round\n",
      n_pes, layer.tokens, layer.hidden, layer.top, n_pes * layer.experts, seconds / rounds * 1e6);
  rocshmem_finalize();
}
