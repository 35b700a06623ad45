// A wave's or work-group's put of a tile of floats. Its floor is a plain put of as many bytes.
// Buffers are warm, and both puts are complete after each step.
#include "gpu_suite.hpp"
#include "layout.hpp"
#include "operations.hpp"
#include "tensor.hpp"

namespace bench {
namespace {

template <Scope S, By Doer>
__global__ void __launch_bounds__(kGroupSize, 1)
    put_tile(Tensor<2> to, Tensor<2> from, Tuple<2> shape, int repeats, Outcome* outcome) {
  time_in_kernel<1>(repeats, outcome, [&](int) {
    if constexpr (Doer == By::library) {
      BENCH_SCOPED(tile_put, to, from, Tuple<2>{}, shape, kPeer, 0);
    } else {
      BENCH_SCOPED(float_put, to.data, from.data, shape.get(0) * shape.get(1), kPeer);
      if (threadIdx.x == 0) LIB(quiet)();
    }
  });
}

template <Scope S>
class TileSuite : GpuSuite {
 public:
  TileSuite(const Harness& harness, int threads) : GpuSuite(harness), threads_(threads) {}

  void run(const std::string& name) {
    constexpr int kColumns = 64;
    for (const std::size_t bytes :
         harness_.sizes({1024, 4096, 16384, 65536, kMiB}, 16 * kMiB, kColumns * sizeof(float))) {
      const int rows = static_cast<int>(bytes / sizeof(float) / kColumns);
      const Tuple<2> dense{{kColumns, 1}};
      const Tuple<2> pitched{{2 * kColumns, 1}};
      compare(name + ", dense", {{rows, kColumns}}, dense, dense);
      compare(name + ", 256 B rows", {{rows, kColumns}}, pitched, pitched);
      compare(name + ", transposed", {{rows, kColumns}}, {{1, rows}}, dense);
      if (rows % 8 != 0) continue;
      const Tuple<2> wide{{16 * kColumns, 1}};
      compare(name + ", 2 KiB rows", {{rows / 8, 8 * kColumns}}, wide, wide);
    }
  }

 private:
  void compare(const std::string& name, Tuple<2> shape, Tuple<2> to, Tuple<2> from) {
    if (!harness_.wants(name)) return;
    const Tuple<2> dense{{shape.get(1), 1}};
    put<By::library>(name, shape, to, from);
    put<By::floor>(name, shape, dense, dense);
  }

  template <By Doer>
  void put(const std::string& name, Tuple<2> shape, Tuple<2> to, Tuple<2> from) {
    const std::size_t count = shape.get(0) * shape.get(1);
    std::vector<float> expected(2 * count);
    for (int row = 0; harness_.me() == kPeer && row < shape.get(0); ++row) {
      for (int column = 0; column < shape.get(1); ++column) {
        expected[row * to.get(0) + column * to.get(1)] =
            input(0, row * from.get(0) + column * from.get(1));
      }
    }
    const int repeats = harness_.repeats(count < 65536 ? 100 : 10);
    const auto time = [&](float* dest, float* source) {
      if (harness_.me() != 0) return 0.0;
      const Tensor<2> remote{dest, to};
      const Tensor<2> local{source, from};
      constexpr auto kernel = put_tile<S, Doer>;
      hipLaunchKernelGGL(kernel, 1, threads_, 0, nullptr, remote, local, shape, repeats, outcome_);
      return kernel_time(repeats);
    };
    measure_warm(name, count * sizeof(float), inputs<float>(harness_.me(), expected.size()),
                 expected, time, Doer);
  }

  int threads_;
};

}  // namespace

void run_tiles(const Harness& harness) {
  TileSuite<Scope::wave>(harness, wave_size()).run("wave tile put");
  TileSuite<Scope::group>(harness, kGroupSize).run("work-group tile put");
}

}  // namespace bench
