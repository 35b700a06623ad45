#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <rocshmem/rocshmem_TILE_impl.hpp>

#include "kernel_support.hpp"
#include "script.hpp"

namespace {

template <class T, int Rank>
struct Tensor {
  using element_type = T;
  static constexpr int ndim = Rank;

  T* data;
  long strides[Rank];

  __host__ __device__ T* data_handle() const { return data; }
  __host__ __device__ long stride(int dim) const { return strides[dim]; }
};

template <int Rank>
struct Tuple {
  int values[Rank];

  __host__ __device__ int get(int dim) const { return values[dim]; }
};

struct Pixel {
  char channels[3];
};

// A random region, and two random layouts for it: any order of axes, padded, and now and then
// reversed.
template <class T, int Rank>
struct Trial {
  struct Layout {
    long origin = 0;
    long strides[Rank]{};
    long elements = 1;
  };

  // `dest` has room for `stacked` regions along the first axis.
  Trial(unsigned seed, int stacked) : random(seed) {
    const int longest = 2 + static_cast<int>(std::pow(random() % 4 == 0 ? 9000 : 600, 1.0 / Rank));
    std::array<int, Rank> shape{};
    std::array<int, Rank> order{};
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    const bool is_tidy = random() % 2 == 0;
    for (int d = 0; d < Rank; ++d) {
      start.values[d] = is_tidy ? 0 : random() % 3;
      shape[d] = boundary.values[d] =
          start.values[d] +
          (random() % 5 == 0 ? 1 : (1 + random() % longest) * (is_tidy && d == order[0] ? 4 : 1));
    }
    source = lay_out(shape, order, is_tidy);
    if (random() % 3 == 0) std::shuffle(order.begin(), order.end(), random);
    shape[0] += (stacked - 1) * rows();
    dest = lay_out(shape, order, is_tidy);
  }

  Layout lay_out(std::array<int, Rank> shape, std::array<int, Rank> order, bool is_tidy) {
    Layout layout;
    for (const int d : order) {
      if (random() % 3 == 0 && !(is_tidy && d == order[0]))
        layout.elements += is_tidy ? 4 : 1 + random() % 2;
      const bool is_reversed = !is_tidy && random() % 6 == 0;
      layout.strides[d] = is_reversed ? -layout.elements : layout.elements;
      layout.origin += is_reversed ? (shape[d] - 1) * layout.elements : 0;
      layout.elements *= shape[d];
    }
    return layout;
  }

  int rows() const { return boundary.values[0] - start.values[0]; }

  static Tensor<T, Rank> tensor(const Layout& layout, unsigned char* memory) {
    Tensor<T, Rank> tensor{reinterpret_cast<T*>(memory) + layout.origin, {}};
    std::copy_n(layout.strides, Rank, tensor.strides);
    return tensor;
  }

  // Calls `use(to, from)` with the offset in bytes of each element at each end.
  template <class Use>
  void for_each(Use use, int d = 0, long to = 0, long from = 0) const {
    if (d == Rank) return use((dest.origin + to) * sizeof(T), (source.origin + from) * sizeof(T));
    for (int i = start.values[d]; i < boundary.values[d]; ++i)
      for_each(use, d + 1, to + i * dest.strides[d], from + i * source.strides[d]);
  }

  std::mt19937 random;
  Tuple<Rank> start{};
  Tuple<Rank> boundary{};
  Layout dest;
  Layout source;
};

enum class Verb { put, get, broadcast, allgather, sum, max };

template <Scope S, Verb V, class T, int Rank>
__global__ void move_tile(rocshmem_team_t team, Tensor<T, Rank> dest, Tensor<T, Rank> source,
                          Tuple<Rank> start, Tuple<Rank> boundary, int pe, int* status) {
  const auto call = [&] {
    if constexpr (V == Verb::put)
      return SCOPED(S, rocshmem_tile_put, dest, source, start, boundary, pe, 0);
    if constexpr (V == Verb::get)
      return SCOPED(S, rocshmem_ctx_tile_get, ROCSHMEM_CTX_DEFAULT, dest, source, start, boundary,
                    pe, 0);
    if constexpr (V == Verb::broadcast)
      return SCOPED(S, rocshmem_tile_broadcast, team, dest, source, start, boundary, pe, 0);
    if constexpr (V == Verb::allgather)
      return SCOPED(S, rocshmem_tile_allgather, team, dest, source, start, boundary, 0);
    if constexpr (V == Verb::sum)
      return SCOPED(S, rocshmem_tile_sum_reduce, team, dest, source, start, boundary, pe, 0);
    if constexpr (V == Verb::max)
      return SCOPED(S, rocshmem_tile_max_reduce, team, dest, source, start, boundary, pe, 0);
  };
  *status = call();
  if (rocshmem_tile_collective_wait(team, 0) != ROCSHMEM_SUCCESS) *status = ROCSHMEM_ERROR;
}

template <Scope S, Verb V, class T, int Rank>
void check_against_model() {
  constexpr bool is_collective = V != Verb::put && V != Verb::get;
  for (unsigned seed = 0; seed < 60; ++seed) {
    const TestTeam team(is_collective ? seed % TestTeam::kShapes : 0);
    const int size = rocshmem_team_n_pes(team.get());
    const int rank = rocshmem_team_my_pe(team.get());
    const int root = is_collective ? static_cast<int>(seed % std::max(size, 1)) : next_pe();
    const auto pe_of = [&](int member) {
      return rocshmem_team_translate_pe(team.get(), member, ROCSHMEM_TEAM_WORLD);
    };

    const Trial<T, Rank> trial(seed + 100 * pes() + Rank, V == Verb::allgather ? pes() : 1);
    const std::size_t source_bytes = trial.source.elements * sizeof(T);
    const Symmetric<unsigned char> source(source_bytes);
    const Symmetric<unsigned char> dest(trial.dest.elements * sizeof(T));
    source.assign(pattern_bytes(me(), source_bytes));
    const OnDevice<unsigned char> local(pattern_bytes(me(), source_bytes));
    const bool is_local =
        (V == Verb::put || V == Verb::broadcast || V == Verb::allgather) && seed % 2 == 1;

    std::vector<unsigned char> expected = dest.values();
    const auto element = [](int pe, std::size_t offset) {
      std::array<unsigned char, sizeof(T)> bytes{};
      for (std::size_t i = 0; i < sizeof(T); ++i) bytes[i] = pattern(pe, offset + i);
      return anyshmem::bit_cast<T>(bytes);
    };
    const auto store = [&](std::size_t offset, T value) {
      std::memcpy(&expected[offset], &value, sizeof value);
    };
    trial.for_each([&](std::size_t to, std::size_t from) {
      if (V == Verb::put) store(to, element(previous_pe(), from));
      if (V == Verb::get || (V == Verb::broadcast && rank >= 0 && rank != root))
        store(to, element(pe_of(root), from));
      for (int member = 0; V == Verb::allgather && member < size; ++member) {
        store(to + member * trial.rows() * trial.dest.strides[0] * sizeof(T),
              element(pe_of(member), from));
      }
      if constexpr (V == Verb::sum || V == Verb::max) {
        if (rank != root) return;
        T total = element(pe_of(0), from);
        for (int member = 1; member < size; ++member) {
          const T term = element(pe_of(member), from);
          total = V == Verb::sum ? static_cast<T>(total + term) : std::max(total, term);
        }
        store(to, total);
      }
    });

    const Symmetric<int> status;
    status.assign({-1});
    const dim3 shape = S == Scope::thread ? 1
                       : S == Scope::wave ? 1 + seed * 7 % 32
                                          : kShapes[seed / 12];
    RUN_KERNEL((move_tile<S, V, T, Rank>), 1, shape, team.get(),
               trial.tensor(trial.dest, dest.get()),
               trial.tensor(trial.source, is_local ? local.get() : source.get()), trial.start,
               trial.boundary, root, status.get());
    ASSERT_EQ(status.value(), rank >= 0 ? ROCSHMEM_SUCCESS : ROCSHMEM_ERROR) << "seed " << seed;
    ASSERT_TRUE(same(dest.values(), expected)) << "seed " << seed;
  }
}

TEST(KernelTiles, PutsMatchASerialModel) {
  check_against_model<Scope::thread, Verb::put, double, 1>();
  check_against_model<Scope::wave, Verb::put, Pixel, 3>();
  check_against_model<Scope::group, Verb::put, float, 2>();
}

TEST(KernelTiles, GetsMatchASerialModel) {
  check_against_model<Scope::thread, Verb::get, char, 2>();
  check_against_model<Scope::wave, Verb::get, float, 2>();
  check_against_model<Scope::group, Verb::get, short, 4>();
}

// Rows of whole 16-byte words have ways of their own.
void check_rows(int threads, std::initializer_list<int> row_counts,
                std::initializer_list<int> column_counts) {
  constexpr int kPitch = 1040;
  constexpr std::size_t kBytes = 19 * kPitch * sizeof(float);
  const Symmetric<unsigned char> source(kBytes);
  const Symmetric<unsigned char> dest(kBytes);
  const Symmetric<int> status;
  const std::vector<unsigned char> theirs = pattern_bytes(next_pe(), kBytes);
  source.assign(pattern_bytes(me(), kBytes));
  const auto plane = [](unsigned char* memory, long pitch) {
    return Tensor<float, 2>{reinterpret_cast<float*>(memory), {pitch, 1}};
  };
  for (const int rows : row_counts) {
    for (const int columns : column_counts) {
      std::vector<unsigned char> expected(kBytes);
      dest.assign(expected);
      for (int row = 0; row < rows; ++row) {
        std::copy_n(&theirs[row * kPitch * sizeof(float)], columns * sizeof(float),
                    &expected[row * (kPitch + 4) * sizeof(float)]);
      }
      RUN_KERNEL((move_tile<Scope::wave, Verb::get, float, 2>), 1, threads, ROCSHMEM_TEAM_WORLD,
                 plane(dest.get(), kPitch + 4), plane(source.get(), kPitch), Tuple<2>{},
                 Tuple<2>{{rows, columns}}, next_pe(), status.get());
      ASSERT_TRUE(same(dest.values(), expected)) << rows << " rows of " << columns;
    }
  }
}

TEST(KernelTiles, AWholeWaveMovesAFewLongRows) {
  check_rows(wave_size(), {1, 2, 3, 5, 7}, {132, 260, 512, 1024});
}

TEST(KernelTiles, AMatrixOfAboutTwoWordsForEachMemberIsMovedWhole) {
  check_rows(19, {1, 4, 5, 9, 17}, {4, 12, 32, 36});
  check_rows(wave_size(), {2, 4, 5, 16, 17}, {16, 64, 128});
}

TEST(KernelTiles, CollectivesMatchASerialModel) {
  check_against_model<Scope::group, Verb::broadcast, float, 2>();
  check_against_model<Scope::wave, Verb::allgather, short, 3>();
  check_against_model<Scope::group, Verb::sum, unsigned, 2>();
  check_against_model<Scope::thread, Verb::max, short, 3>();
}

TEST(KernelTiles, BadArgumentsGiveAnError) {
  const Symmetric<unsigned> symmetric(4);
  const OnDevice<unsigned> local(std::vector<unsigned>(4, 1));
  const Symmetric<int> status;
  const auto status_of = [&](auto kernel, auto* dest, auto* source, int end, int pe) {
    using Plane = Tensor<std::remove_pointer_t<decltype(dest)>, 2>;
    RUN_KERNEL(kernel, 1, 3, ROCSHMEM_TEAM_WORLD, Plane{dest, {2, 1}}, Plane{source, {2, 1}},
               Tuple<2>{{1, 0}}, Tuple<2>{{end, 2}}, pe, status.get());
    return status.value();
  };
  const auto put = move_tile<Scope::group, Verb::put, float, 2>;
  auto* remote = reinterpret_cast<float*>(symmetric.get());
  auto* mine = reinterpret_cast<float*>(local.get());
  EXPECT_EQ(status_of(put, remote, mine, 2, pes()), ROCSHMEM_ERROR);
  EXPECT_EQ(status_of(put, mine, remote, 2, 0), ROCSHMEM_ERROR);
  EXPECT_EQ(status_of(put, remote, static_cast<float*>(nullptr), 2, 0), ROCSHMEM_ERROR);
  EXPECT_EQ(status_of(put, remote, mine, 0, 0), ROCSHMEM_ERROR);
  EXPECT_EQ(status_of(put, remote, mine, 1, 0), ROCSHMEM_SUCCESS);
  const auto sum = move_tile<Scope::group, Verb::sum, unsigned, 2>;
  EXPECT_EQ(status_of(sum, local.get(), symmetric.get(), 1, 0), ROCSHMEM_ERROR);
  EXPECT_EQ(status_of(sum, local.get(), symmetric.get(), 2, -1), ROCSHMEM_ERROR);
  EXPECT_EQ(status_of(sum, symmetric.get(), local.get(), 2, 0), ROCSHMEM_ERROR);
  EXPECT_EQ(symmetric.values(), std::vector(4, 0U));
}

}  // namespace
