// A tensor-parallel layer. Each PE holds some columns of A and the same rows of B, and all need the
// whole product C. A work-group sums each tile across the PEs as soon as it has worked it out,
// while the other work-groups go on multiplying.
#include "example.hpp"

using namespace rocshmem;
using namespace example;

namespace {

constexpr int kTile = 64;   // A tile's rows, and its columns.
constexpr int kDepth = 16;  // How much of the inner dimension is in shared memory at a time.
constexpr int kSide = 16;   // The threads form a square.
constexpr int kEach = kTile / kSide;
static_assert(kSide * kSide == kThreads);

// On each PE, A is m x k and B is k x n, by rows. C is stored tile by tile, which makes a tile one
// range to reduce.
struct Shape {
  int m = 128;
  int n = 192;
  int k = 32;

  __host__ __device__ int tiles_across() const { return n / kTile; }
  __host__ __device__ int tiles() const { return m / kTile * tiles_across(); }
  int place_in_c(int row, int column) const {
    const int tile = row / kTile * tiles_across() + column / kTile;
    return (tile * kTile + row % kTile) * kTile + column % kTile;
  }
};

// `a` and `b` point to the first of the tile's rows and columns.
__device__ void multiply_tile(Shape shape, const float* a, const float* b, float* tile) {
  __shared__ float a_part[kTile][kDepth];
  __shared__ float b_part[kDepth][kTile];
  const int x = threadIdx.x % kSide;
  const int y = threadIdx.x / kSide;
  float sums[kEach][kEach] = {};
  for (int first = 0; first < shape.k; first += kDepth) {
    for (int i = threadIdx.x; i < kTile * kDepth; i += kThreads) {
      a_part[i / kDepth][i % kDepth] = a[i / kDepth * shape.k + first + i % kDepth];
      b_part[i / kTile][i % kTile] = b[(first + i / kTile) * shape.n + i % kTile];
    }
    __syncthreads();
    for (int depth = 0; depth < kDepth; ++depth) {
      for (int i = 0; i < kEach; ++i) {
        for (int j = 0; j < kEach; ++j) {
          sums[i][j] += a_part[y + i * kSide][depth] * b_part[depth][x + j * kSide];
        }
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < kEach; ++i) {
    for (int j = 0; j < kEach; ++j) tile[(y + i * kSide) * kTile + x + j * kSide] = sums[i][j];
  }
}

// A team has one collective under way at a time, so each work-group has its own.
__global__ void multiply(Shape shape, const float* a, const float* b, float* c,
                         const rocshmem_team_t* teams) {
  for (int index = blockIdx.x; index < shape.tiles(); index += gridDim.x) {
    float* tile = c + index * kTile * kTile;
    multiply_tile(shape, a + index / shape.tiles_across() * kTile * shape.k,
                  b + index % shape.tiles_across() * kTile, tile);
    rocshmem_ctx_float_sum_reduce_wg(ROCSHMEM_CTX_DEFAULT, teams[blockIdx.x], tile, tile,
                                     kTile * kTile);
  }
}

std::vector<float> matrix(int number, int rows, int columns) {
  std::vector<float> elements(rows * columns);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    elements[i] = small_integer((std::uint64_t{1} << 32) * number + i);
  }
  return elements;
}
std::vector<float> a_of(Shape shape, int pe) { return matrix(2 * pe, shape.m, shape.k); }
std::vector<float> b_of(Shape shape, int pe) { return matrix(2 * pe + 1, shape.k, shape.n); }

// Freivalds' check: for a random vector v, C v equals the sum of the PEs' A (B v).
bool is_the_product(Shape shape, const std::vector<float>& c) {
  std::vector<double> v(shape.n);
  for (int j = 0; j < shape.n; ++j) v[j] = 1 + random_bits(j) % 1024;
  std::vector<double> excess(shape.m);
  for (int i = 0; i < shape.m; ++i) {
    for (int j = 0; j < shape.n; ++j) excess[i] += c[shape.place_in_c(i, j)] * v[j];
  }
  for (int pe = 0; pe < rocshmem_n_pes(); ++pe) {
    const std::vector<float> a = a_of(shape, pe);
    const std::vector<float> b = b_of(shape, pe);
    std::vector<double> bv(shape.k);
    for (int i = 0; i < shape.k * shape.n; ++i) bv[i / shape.n] += b[i] * v[i % shape.n];
    for (int i = 0; i < shape.m * shape.k; ++i) excess[i / shape.k] -= a[i] * bv[i % shape.k];
  }
  return excess == std::vector<double>(shape.m);
}

}  // namespace

int main(int argc, char** argv) {
  rocshmem_init();
  Shape shape;
  int groups = 4;
  int rounds = 2;
  parse(argc, argv,
        {{"--m", &shape.m, 16384, kTile},
         {"--n", &shape.n, 16384, kTile},
         {"--k", &shape.k, 16384, kDepth},
         {"--groups", &groups, 1024},
         {"--rounds", &rounds, 1000000}});
  const int n_pes = rocshmem_n_pes();

  std::vector<rocshmem_team_t> teams(groups);
  for (rocshmem_team_t& team : teams) {
    require(rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, 0, 1, n_pes, nullptr, 0, &team) == 0,
            "there is not a team for every work-group");
  }
  const auto device_teams = to_device(teams);
  const auto a = to_device(a_of(shape, rocshmem_my_pe()));
  const auto b = to_device(b_of(shape, rocshmem_my_pe()));
  auto* c = symmetric<float>(shape.m * shape.n);

  // A work-group waits for its twins on the other PEs, so all of them must run at once.
  const auto launch = [&](int count) {
    for (int round = 0; round < count; ++round) {
      require(rocshmem_collective_launch(multiply, groups, kThreads, 0, nullptr, shape, a.get(),
                                         b.get(), c, device_teams.get()) == ROCSHMEM_SUCCESS,
              "the kernel cannot be launched");
    }
  };
  launch(1);  // Loads the kernel.
  const double seconds = seconds_for([&] { launch(rounds); });

  report(is_the_product(shape, to_host(c, shape.m * shape.n)),
         "matmul_all_reduce: %d PEs, each %d x %d by %d x %d: right on every PE, %.2f us a round\n",
         n_pes, shape.m, shape.k, shape.k, shape.n, seconds / rounds * 1e6);
  rocshmem_finalize();
}
