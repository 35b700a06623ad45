// A work-group's put of a square tile of floats, beside a plain put of as many bytes. Buffers are
// warm, and both puts are complete after each step.
#include "gpu_suite.hpp"
#include "layout.hpp"
#include "tensor.hpp"

namespace bench {
namespace {

template <bool IsTile>
__global__ void __launch_bounds__(kGroupSize)
    put_square(Tensor<2> to, Tensor<2> from, int side, int repeats, Outcome* outcome) {
  time_in_kernel<1>(repeats, outcome, [&](int) {
    if constexpr (IsTile) {
      LIB_GROUP(tile_put)(to, from, Tuple<2>{}, Tuple<2>{{side, side}}, kPeer, 0);
    } else {
      LIB_GROUP(float_put)(to.data, from.data, side * side, kPeer);
      if (threadIdx.x == 0) LIB(quiet)();
    }
  });
}

class TileSuite : GpuSuite {
 public:
  explicit TileSuite(const Harness& harness) : GpuSuite(harness) {}

  template <bool IsTile>
  void put(const std::string& name, int side, Tuple<2> to, Tuple<2> from) {
    if (!harness_.wants(name)) return;
    std::vector<float> expected(2 * side * side);
    for (int row = 0; harness_.me() == kPeer && row < side; ++row) {
      for (int column = 0; column < side; ++column) {
        expected[row * to.get(0) + column * to.get(1)] =
            input(0, row * from.get(0) + column * from.get(1));
      }
    }
    const int repeats = harness_.repeats(100);
    measure_warm(name, sizeof(float) * side * side, inputs<float>(harness_.me(), expected.size()),
                 expected, [&](float* dest, float* source) {
                   if (harness_.me() != 0) return 0.0;
                   const Tensor<2> remote{dest, to};
                   const Tensor<2> local{source, from};
                   hipLaunchKernelGGL(put_square<IsTile>, 1, kGroupSize, 0, nullptr, remote, local,
                                      side, repeats, outcome_);
                   return kernel_time(repeats);
                 });
  }
};

}  // namespace

void run_tiles(const Harness& harness) {
  TileSuite suite(harness);
  for (const std::size_t size : harness.sizes({16, 64, 512})) {
    const int side = static_cast<int>(size);
    const Tuple<2> dense{{side, 1}};
    const Tuple<2> pitched{{2 * side, 1}};
    suite.put<false>("tile's bytes, plain put", side, dense, dense);
    suite.put<true>("tile put, dense", side, dense, dense);
    suite.put<true>("tile put, pitched rows", side, pitched, pitched);
    suite.put<true>("tile put, transposed", side, {{1, side}}, dense);
  }
}

}  // namespace bench
