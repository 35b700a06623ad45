// Heat spreading over a plate, by Jacobi iteration. Each PE owns a band of rows and runs the whole
// solve in one kernel, which trades edge rows with its neighbours and never returns to the host.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <rocshmem/rocshmem.hpp>
#include <vector>

using namespace rocshmem;

namespace {

constexpr int kRows = 192;
constexpr int kColumns = 256;
constexpr int kSteps = 400;

// Beyond the plate, the top edge is held at 1 and the others at 0.
__host__ __device__ double relaxed(const double* grid, int row, int column) {
  const double* cell = &grid[row * kColumns + column];
  const double left = column > 0 ? cell[-1] : 0;
  const double right = column + 1 < kColumns ? cell[1] : 0;
  return (cell[-kColumns] + cell[kColumns] + left + right) / 4;
}

__host__ __device__ int first_row(int pe, int n_pes) { return kRows * pe / n_pes; }
__host__ __device__ int rows_of(int pe, int n_pes) {
  return first_row(pe + 1, n_pes) - first_row(pe, n_pes);
}

// A band's own rows are 1 to `rows`; row 0 and row `rows + 1` are its neighbours' edges. The two
// grids take turns, so a neighbour that is a step ahead writes into the one that is not being read.
__global__ void solve(double* grid, double* next, std::uint64_t* steps_from) {
  const int pe = rocshmem_my_pe();
  const int n_pes = rocshmem_n_pes();
  const int rows = rows_of(pe, n_pes);
  std::uint64_t* from_above = &steps_from[0];
  std::uint64_t* from_below = &steps_from[1];

  for (int step = 1; step <= kSteps; ++step) {
    for (int cell = threadIdx.x; cell < rows * kColumns; cell += blockDim.x) {
      next[kColumns + cell] = relaxed(grid, 1 + cell / kColumns, cell % kColumns);
    }
    if (pe > 0) {
      double* its_last_halo = &next[(rows_of(pe - 1, n_pes) + 1) * kColumns];
      rocshmem_double_put_signal_wg(its_last_halo, &next[kColumns], kColumns, from_below, step,
                                    ROCSHMEM_SIGNAL_SET, pe - 1);
    }
    if (pe + 1 < n_pes) {
      rocshmem_double_put_signal_wg(next, &next[rows * kColumns], kColumns, from_above, step,
                                    ROCSHMEM_SIGNAL_SET, pe + 1);
    }
    if (threadIdx.x == 0) {
      if (pe > 0) rocshmem_uint64_wait_until(from_above, ROCSHMEM_CMP_GE, step);
      if (pe + 1 < n_pes) rocshmem_uint64_wait_until(from_below, ROCSHMEM_CMP_GE, step);
    }
    __syncthreads();

    double* const done = next;
    next = grid;
    grid = done;
  }
}

std::vector<double> solve_serially() {
  std::vector<double> grid((kRows + 2) * kColumns);
  std::fill_n(grid.begin(), kColumns, 1);
  std::vector<double> next = grid;
  for (int step = 0; step < kSteps; ++step, grid.swap(next)) {
    for (int cell = 0; cell < kRows * kColumns; ++cell) {
      next[kColumns + cell] = relaxed(grid.data(), 1 + cell / kColumns, cell % kColumns);
    }
  }
  return grid;
}

void require(bool condition, const char* problem) {
  if (condition) return;
  std::fprintf(stderr, "halo: %s\n", problem);
  rocshmem_global_exit(1);
}

}  // namespace

int main() {
  rocshmem_init();
  const int n_pes = rocshmem_n_pes();
  require(n_pes <= kRows, "there are more PEs than rows");

  const int cells = (kRows / n_pes + 3) * kColumns;
  auto* grids = static_cast<double*>(rocshmem_calloc(2 * cells, sizeof(double)));
  auto* steps_from = static_cast<std::uint64_t*>(rocshmem_calloc(2, sizeof(std::uint64_t)));
  require(grids != nullptr && steps_from != nullptr, "out of memory");
  if (rocshmem_my_pe() == 0) {
    const std::vector<double> hot(kColumns, 1);
    rocshmem_double_put(grids, hot.data(), kColumns, 0);
    rocshmem_double_put(grids + cells, hot.data(), kColumns, 0);
  }
  rocshmem_barrier_all();

  hipLaunchKernelGGL(solve, 1, 256, 0, nullptr, grids, grids + cells, steps_from);
  require(hipGetLastError() == hipSuccess && hipDeviceSynchronize() == hipSuccess,
          "the kernel failed");
  rocshmem_barrier_all();

  if (rocshmem_my_pe() == 0) {
    const std::vector<double> expected = solve_serially();
    std::vector<double> plate = expected;
    std::fill(plate.begin() + kColumns, plate.end() - kColumns, NAN);
    for (int pe = 0; pe < n_pes; ++pe) {
      rocshmem_double_get(&plate[(1 + first_row(pe, n_pes)) * kColumns],
                          grids + kSteps % 2 * cells + kColumns, rows_of(pe, n_pes) * kColumns, pe);
    }
    // Each cell sums the same numbers in the same order, so even the faintest must be equal.
    require(plate == expected, "the answer differs from the serial solve");
    std::printf("halo: %d PEs, %d x %d cells, %d steps: the answer matches the serial solve\n",
                n_pes, kRows, kColumns, kSteps);
  }
  rocshmem_finalize();
}
