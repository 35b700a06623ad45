// Heat spreading over a plate, by Jacobi iteration. Each work-group owns a band of rows and trades
// edge rows with its two neighbours, on its own PE or the next. One kernel runs the whole solve.
#include "example.hpp"

using namespace rocshmem;
using namespace example;

namespace {

// A band's own rows are 1 to `rows`; row 0 and row `rows + 1` are its neighbours' edges. It has two
// grids, which take turns, so a neighbour that is a step ahead writes the one that is not in use.
struct Band {
  int pe;
  int first_row;
  int rows;
  double* even;
  double* odd;
  std::uint64_t* step_from_above;
  std::uint64_t* step_from_below;

  __host__ __device__ double* grid(int step) const { return step % 2 == 0 ? even : odd; }
};

struct Plate {
  int rows = 192;
  int columns = 256;
  int bands_per_pe = 2;
  int bands = 0;
  double* grids = nullptr;
  std::uint64_t* signals = nullptr;

  __host__ __device__ std::size_t grid_cells() const {
    return std::size_t{1} * (rows / bands + 3) * columns;
  }
  __host__ __device__ Band band(int index) const {
    const int first_row = rows * index / bands;
    const int place = 2 * (index % bands_per_pe);
    return {index / bands_per_pe,
            first_row,
            rows * (index + 1) / bands - first_row,
            grids + place * grid_cells(),
            grids + (place + 1) * grid_cells(),
            signals + place,
            signals + place + 1};
  }
};

// Beyond the plate's left and right edges the temperature is 0.
__host__ __device__ double relaxed(const double* grid, int columns, int row, int column) {
  const double* cell = &grid[row * columns + column];
  const double left = column > 0 ? cell[-1] : 0;
  const double right = column + 1 < columns ? cell[1] : 0;
  return (cell[-columns] + cell[columns] + left + right) / 4;
}

__global__ void __launch_bounds__(kThreads, kGroupsPerProcessor) solve(Plate plate, int steps) {
  const int index = rocshmem_my_pe() * plate.bands_per_pe + blockIdx.x;
  const bool has_above = index > 0;
  const bool has_below = index + 1 < plate.bands;
  const Band own = plate.band(index);
  const Band above = plate.band(has_above ? index - 1 : index);
  const Band below = plate.band(has_below ? index + 1 : index);
  const int columns = plate.columns;

  for (int step = 1; step <= steps; ++step) {
    double* next = own.grid(step);
    const auto relax = [&](int row) {
      for (int column = threadIdx.x; column < columns; column += kThreads) {
        next[row * columns + column] = relaxed(own.grid(step - 1), columns, row, column);
      }
    };
    // The edges go first, and travel while the inner rows are worked out.
    relax(1);
    if (own.rows > 1) relax(own.rows);
    if (has_above) {
      rocshmem_double_put_signal_wg(above.grid(step) + (above.rows + 1) * columns, next + columns,
                                    columns, above.step_from_below, step, ROCSHMEM_SIGNAL_SET,
                                    above.pe);
    }
    if (has_below) {
      rocshmem_double_put_signal_wg(below.grid(step), next + own.rows * columns, columns,
                                    below.step_from_above, step, ROCSHMEM_SIGNAL_SET, below.pe);
    }
    for (int row = 2; row < own.rows; ++row) relax(row);

    if (threadIdx.x == 0) {
      if (has_above) rocshmem_uint64_wait_until(own.step_from_above, ROCSHMEM_CMP_GE, step);
      if (has_below) rocshmem_uint64_wait_until(own.step_from_below, ROCSHMEM_CMP_GE, step);
    }
    __syncthreads();
  }
}

// The rows above and below the plate keep their first temperatures.
std::vector<double> solve_serially(const Plate& plate, std::vector<double> grid, int steps) {
  std::vector<double> next = grid;
  for (int step = 0; step < steps; ++step, grid.swap(next)) {
    for (int row = 1; row <= plate.rows; ++row) {
      for (int column = 0; column < plate.columns; ++column) {
        next[row * plate.columns + column] = relaxed(grid.data(), plate.columns, row, column);
      }
    }
  }
  return grid;
}

// Each cell sums the same numbers in the same order as in the serial solve, so the bits are equal.
bool matches(const Plate& plate, const std::vector<double>& expected, int steps) {
  for (int index = 0; index < plate.bands; ++index) {
    const Band band = plate.band(index);
    std::vector<double> cells(band.rows * plate.columns);
    rocshmem_double_get(cells.data(), band.grid(steps) + plate.columns, cells.size(), band.pe);
    if (!std::equal(cells.begin(), cells.end(), &expected[(band.first_row + 1) * plate.columns])) {
      return false;
    }
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  rocshmem_init();
  Plate plate;
  int steps = 200;
  parse(argc, argv,
        {{"--rows", &plate.rows, 32768},
         {"--columns", &plate.columns, 32768},
         {"--steps", &steps, 1000000},
         {"--groups", &plate.bands_per_pe, 4096}});
  const int pe = rocshmem_my_pe();
  plate.bands = rocshmem_n_pes() * plate.bands_per_pe;
  require(plate.bands <= plate.rows, "the PEs have more work-groups than there are rows");
  plate.grids = symmetric<double>(2 * plate.bands_per_pe * plate.grid_cells());
  plate.signals = symmetric<std::uint64_t>(2 * plate.bands_per_pe);

  std::vector<double> start((plate.rows + 2) * plate.columns);
  for (std::size_t cell = 0; cell < start.size(); ++cell) start[cell] = small_integer(cell);
  for (int group = 0; group < plate.bands_per_pe; ++group) {
    const Band band = plate.band(pe * plate.bands_per_pe + group);
    for (double* grid : {band.even, band.odd}) {
      check(hipMemcpy(grid, &start[band.first_row * plate.columns],
                      (band.rows + 2) * plate.columns * sizeof(double), hipMemcpyDefault));
    }
  }

  // The work-groups wait for each other, so all of them must run at once.
  const auto launch = [&](int count) {
    require(rocshmem_collective_launch(solve, plate.bands_per_pe, kThreads, 0, nullptr, plate,
                                       count) == ROCSHMEM_SUCCESS,
            "the kernel cannot be launched");
  };
  launch(0);  // Loads the kernel.
  const double seconds = seconds_for([&] { launch(steps); });

  report(pe != 0 || matches(plate, solve_serially(plate, start, steps), steps),
         "halo: %d PEs, %d x %d cells, %d steps: matches the serial solve, %.2f us a step\n",
         rocshmem_n_pes(), plate.rows, plate.columns, steps, seconds / steps * 1e6);
  rocshmem_finalize();
}
