// Random updates to one table that is spread over the PEs, in the manner of the HPC Challenge's
// RandomAccess. Each update is an atomic that returns nothing, so a thread never waits for one.
#include "example.hpp"

using namespace rocshmem;
using namespace example;

namespace {

struct Update {
  std::uint64_t value;
  int pe;
  std::uint32_t word;
};

// Each half of the value is scaled to its range, which spares a division.
__host__ __device__ Update update_number(std::uint64_t number, int n_pes, int words) {
  const std::uint64_t value = random_bits(number);
  return {value, static_cast<int>((value >> 32) * n_pes >> 32),
          static_cast<std::uint32_t>((value & 0xffffffff) * words >> 32)};
}

__global__ void scatter(std::uint64_t* table, int words, int updates) {
  const std::uint64_t first = std::uint64_t{1} * rocshmem_my_pe() * updates;
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < updates; i += gridDim.x * kThreads) {
    const Update update = update_number(first + i, rocshmem_n_pes(), words);
    rocshmem_uint64_atomic_xor(&table[update.word], update.value, update.pe);
  }
}

// This PE's part of the table after every PE's updates.
std::vector<std::uint64_t> update_serially(int words, int updates) {
  const int pe = rocshmem_my_pe();
  const int n_pes = rocshmem_n_pes();
  std::vector<std::uint64_t> table(words);
  for (std::uint64_t number = 0; number < std::uint64_t{1} * n_pes * updates; ++number) {
    const Update update = update_number(number, n_pes, words);
    if (update.pe == pe) table[update.word] ^= update.value;
  }
  return table;
}

}  // namespace

int main(int argc, char** argv) {
  rocshmem_init();
  int words = 1024;
  int updates = 4096;
  parse(argc, argv, {{"--words", &words, 1 << 30}, {"--updates", &updates, 1 << 30}});
  auto* table = symmetric<std::uint64_t>(words);

  const int grid = grid_for(updates / (4 * kThreads));
  const auto launch = [&](int count) {
    hipLaunchKernelGGL(scatter, grid, kThreads, 0, nullptr, table, words, count);
  };
  launch(0);  // Loads the kernel.
  const double seconds = seconds_for([&] { launch(updates); });

  report(
      to_host(table, words) == update_serially(words, updates),
      "random_access: %d PEs, each with %d words and %d updates: none lost, %.2f us, %.4f GUP/s\n",
      rocshmem_n_pes(), words, updates, seconds * 1e6, 1e-9 * rocshmem_n_pes() * updates / seconds);
  rocshmem_finalize();
}
