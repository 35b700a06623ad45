// Waits and tests on PE 1's host. Each loop has four new words, of which PE 0 raises some to the
// values awaited. Sets of words are bit masks.
#include <array>

#include "catalogue.hpp"
#include "harness.hpp"
#include "run.hpp"

namespace functional {
namespace {

using bench::kPeer;

constexpr std::size_t kWords = 4;
constexpr unsigned kAllWords = 0b1111;
constexpr int kEqual = ROCSHMEM_CMP_EQ;

enum class Wait { one, test, all, any, some };
enum class Values { scalar, vector };

constexpr bool holds(unsigned set, std::size_t word) { return (set >> word & 1) != 0; }

struct Case {
  Wait wait;
  Values values;
  unsigned raised;
  unsigned left_out;

  long awaited(std::size_t word) const {
    return 42 + (values == Values::vector ? static_cast<long>(word) : 0);
  }

  // A word that is left out misleads a call that watches it: it never comes, or is there at once.
  long first_value(std::size_t word) const {
    return holds(left_out, word) && wait != Wait::all ? awaited(word) : 0;
  }

  // Returns the words that the call vouches for.
  unsigned call(long* words) const {
    std::array<int, kWords> mask{};
    std::array<long, kWords> each{};
    for (std::size_t i = 0; i < kWords; ++i) {
      mask[i] = holds(left_out, i) ? 1 : 0;
      each[i] = awaited(i);
    }
    const int* status = left_out == 0 ? nullptr : mask.data();
#define WAIT(name, ...)                                                                            \
  (values == Values::vector                                                                        \
       ? rocshmem_long_wait_until_##name##_vector(words, kWords, __VA_ARGS__, kEqual, each.data()) \
       : rocshmem_long_wait_until_##name(words, kWords, __VA_ARGS__, kEqual, each[0]))

    std::array<std::size_t, kWords> indices{};
    std::size_t count = 1;
    switch (wait) {
      case Wait::one:
        rocshmem_long_wait_until(words, kEqual, each[0]);
        break;
      case Wait::test:
        while (rocshmem_long_test(words, kEqual, each[0]) == 0) {
        }
        break;
      case Wait::all:
        WAIT(all, status);
        return kAllWords & ~left_out;
      case Wait::any:
        indices[0] = WAIT(any, status);
        break;
      case Wait::some:
        count = WAIT(some, indices.data(), status);
    }
#undef WAIT
    unsigned named = 0;
    for (std::size_t i = 0; i < count; ++i) named |= 1U << std::min(indices.at(i), kWords);
    return named;
  }

  unsigned arrived(const long* words) const {
    unsigned found = 0;
    for (std::size_t i = 0; i < kWords; ++i) {
      if (rocshmem_long_g(words + i, kPeer) == awaited(i)) found |= 1U << i;
    }
    return found;
  }
};

void wake(Run& run, const Case& test) {
  const int loops = run.all_loops(sizeof(long)) + 1;
  const Buffer<long> words(
      generate<long>(loops * kWords, [&](std::size_t i) { return test.first_value(i % kWords); }));
  std::vector<unsigned> woken_by;
  const auto step = [&](int loop, bool late) {
    long* own = words.get() + loop * kWords;
    for (std::size_t i = 0; run.me == 0 && i < kWords; ++i) {
      if (!holds(test.raised, i)) continue;
      if (late) run.delay(0);
      rocshmem_long_atomic_add(own + i, test.awaited(i), kPeer);
      rocshmem_quiet();
    }
    if (run.me != kPeer) return;
    const unsigned named = test.call(own);
    woken_by.insert(woken_by.end(), {named, named & test.arrived(own)});
  };
  run.time_on_host({sizeof(long), 1}, [&](int loop) { step(loop, false); });
  step(loops - 1, true);
  run.expect("words named, and there", woken_by, std::vector(woken_by.size(), test.raised));
}

template <Wait W, Values V, unsigned Raised>
void unmasked(Run& run) {
  wake(run, {W, V, Raised, 0});
}

template <Wait W, unsigned Raised, unsigned LeftOut>
void masked(Run& run) {
  for (const Values values : {Values::scalar, Values::vector})
    wake(run, {W, values, Raised, LeftOut});
}

}  // namespace

Family host_waits() {
  constexpr Values scalar = Values::scalar, vector = Values::vector;
  // clang-format off
  return {
      {138, "HostWaitUntil", "Host_Wait_Until", kTwoPes, unmasked<Wait::one, scalar, 0b0001>},
      {139, "HostTest", "Host_Test", kTwoPes, unmasked<Wait::test, scalar, 0b0001>},
      {140, "HostWaitUntilAll", "Host_Wait_Until_All", kTwoPes, unmasked<Wait::all, scalar, 0b1111>},
      {141, "HostWaitUntilAny", "Host_Wait_Until_Any", kTwoPes, unmasked<Wait::any, scalar, 0b1000>},
      {142, "HostWaitUntilSome", "Host_Wait_Until_Some", kTwoPes, unmasked<Wait::some, scalar, 0b0100>},
      {143, "HostWaitUntilAllVector", "Host_Wait_Until_All_Vector", kTwoPes, unmasked<Wait::all, vector, 0b1111>},
      {144, "HostWaitUntilAnyVector", "Host_Wait_Until_Any_Vector", kTwoPes, unmasked<Wait::any, vector, 0b0010>},
      {145, "HostWaitUntilSomeVector", "Host_Wait_Until_Some_Vector", kTwoPes, unmasked<Wait::some, vector, 0b1000>},
      {146, "HostWaitUntilAllStatus", "Host_Wait_Until_All_Status", kTwoPes, masked<Wait::all, 0b1010, 0b0101>},
      {147, "HostWaitUntilAnyStatus", "Host_Wait_Until_Any_Status", kTwoPes, masked<Wait::any, 0b0100, 0b1001>},
      {148, "HostWaitUntilSomeStatus", "Host_Wait_Until_Some_Status", kTwoPes, masked<Wait::some, 0b0010, 0b0101>}};
  // clang-format on
}

}  // namespace functional
