#include "script.hpp"

#include <bit>
#include <cstring>
#include <random>

#include "../small_floats.hpp"

namespace {

using Bytes = std::vector<unsigned char>;
using Random = std::mt19937;

template <class T>
T load(const unsigned char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// How one reduction's elements are made up and combined.
struct Arithmetic {
  std::size_t size;
  bool is_float;
  void (*invent)(Random& random, unsigned char* to);
  void (*combine)(std::string_view op, const std::vector<const unsigned char*>& terms,
                  unsigned char* to);
  std::string_view op;
};

template <class T>
void invent(Random& random, unsigned char* to) {
  if constexpr (!std::is_integral_v<T>) {
    const T value(std::uniform_real_distribution<float>(-3, 3)(random));
    std::memcpy(to, &value, sizeof value);
  }
}

template <class T>
void combine(std::string_view op, const std::vector<const unsigned char*>& terms,
             unsigned char* to) {
  using Wide = std::conditional_t<std::is_class_v<T>, float, T>;
  auto total = static_cast<Wide>(load<T>(terms[0]));
  for (std::size_t i = 1; i < terms.size(); ++i) {
    const auto term = static_cast<Wide>(load<T>(terms[i]));
    if (op == "min") total = std::min(total, term);
    if (op == "max") total = std::max(total, term);
    if constexpr (std::is_integral_v<T>) {
      if (op == "sum") __builtin_add_overflow(total, term, &total);
      if (op == "prod") __builtin_mul_overflow(total, term, &total);
      if (op == "and") total &= term;
      if (op == "or") total |= term;
      if (op == "xor") total ^= term;
    } else {
      if (op == "sum") total += term;
      if (op == "prod") total *= term;
    }
  }
  const T result(total);
  std::memcpy(to, &result, sizeof result);
}

template <class Named,
          class T = std::conditional_t<
              std::is_same_v<Named, __half>, ModelHalf,
              std::conditional_t<std::is_same_v<Named, __hip_bfloat16>, ModelBFloat16, Named>>>
constexpr Arithmetic arithmetic_of(std::string_view op) {
  return {sizeof(T), !std::is_integral_v<T>, invent<T>, combine<T>, op};
}

#define ROW(TN, op, T) arithmetic_of<T>(#op),
constexpr Arithmetic kArithmetic[] = {EVERY_REDUCTION(ROW)};

// Writes every member's steps, and plays each on every member's arena as it goes.
class Author {
 public:
  // `machines` has each rank's.
  Author(unsigned seed, const Repertoire& repertoire, std::vector<int> machines)
      : random_(seed),
        repertoire_(repertoire),
        machines_(std::move(machines)),
        size_(static_cast<int>(machines_.size())),
        scripts_(size_) {
    for (int i = 0; i < kSteps; ++i) add_step();
    reserve(0, 1);
  }

  Script take(int rank) { return std::move(scripts_[rank]); }

 private:
  static constexpr int kSteps = 12;

  struct Range {
    std::size_t start = 0;
    std::size_t bytes = 0;
  };

  int below(std::size_t bound) { return static_cast<int>(random_() % bound); }
  bool one_in(int chances) { return below(chances) == 0; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  // Every order of size is as likely, and so are the powers of two, where algorithms change.
  int pick_count(std::size_t element) {
    std::size_t bytes = repertoire_.most_bytes >> below(std::bit_width(repertoire_.most_bytes) + 1);
    if (!one_in(3)) bytes = bytes / 2 + below(bytes / 2 + 1);
    if (repertoire_.is_whole_words) bytes -= bytes % 16;
    return static_cast<int>(bytes / element);
  }

  Range reserve(std::size_t bytes, std::size_t element) {
    const std::size_t start =
        (scripts_[0].before.size() / 16 + 2) * 16 +
        (!repertoire_.is_whole_words && one_in(2) ? below(16) / element * element : 0);
    for (Script& script : scripts_) {
      while (script.before.size() < start + bytes) {
        const auto word = random_();
        for (int shift = 0; shift < 32; shift += 8) script.before.push_back(word >> shift);
      }
      script.after.insert(script.after.end(), script.before.begin() + std::ssize(script.after),
                          script.before.end());
    }
    return {start, bytes};
  }

  void preset(int rank, std::size_t place, const void* data, std::size_t bytes) {
    std::memcpy(&scripts_[rank].before[place], data, bytes);
    std::memcpy(&scripts_[rank].after[place], data, bytes);
  }

  void add_step() {
    Step step{};
    step.kind = pick(repertoire_.kinds);
    if (!repertoire_.reductions.empty()) step.reducing = pick(repertoire_.reductions);
    step.root = below(size_);
    step.dest_stride = step.kind == Kind::alltoalls ? 1 + below(3) : 1;
    step.source_stride = step.kind == Kind::alltoalls ? 1 + below(3) : 1;
    const Arithmetic& arithmetic = kArithmetic[static_cast<int>(step.reducing)];
    const bool reduces = step.kind == Kind::reduce || step.kind == Kind::reduce_scatter;
    const std::size_t element = reduces ? arithmetic.size : step.kind >= Kind::alltoalls ? 2 : 1;
    step.count = pick_count(element);

    const bool deals =
        step.kind == Kind::reduce_scatter || (step.kind >= Kind::alltoall && !reduces);
    const bool gathers = step.kind != Kind::broadcast && !reduces;
    const std::size_t block = step.count * element;
    Range source = reserve(block * (deals ? size_ : 1) * step.source_stride, element);
    Range dest = reserve(block * (gathers ? size_ : 1) * step.dest_stride, element);
    const auto suits = [&](Range earlier, Range wanted) {
      return earlier.bytes >= wanted.bytes && earlier.start % element == 0;
    };
    bool is_fresh = true;
    if (reduces && arithmetic.is_float) {
      for (int rank = 0; rank < size_; ++rank) {
        for (std::size_t at = 0; at < source.bytes; at += element) {
          unsigned char value[8];
          arithmetic.invent(random_, value);
          preset(rank, source.start + at, value, element);
        }
      }
    } else if (suits(last_dest_, source) && one_in(2)) {
      source.start = last_dest_.start;
      is_fresh = false;
    } else if (suits(last_source_, dest) && one_in(2)) {
      dest.start = last_source_.start;
    }
    step.source = source.start;
    step.dest = dest.start;

    std::vector<Step> steps(size_, step);
    const bool in_place = one_in(4) && (step.kind <= Kind::fcollect || reduces);
    const bool some_local = is_fresh && !in_place && one_in(3);
    const bool onto_own_block = one_in(2);
    for (int rank = 0; rank < size_; ++rank) {
      Step& mine = steps[rank];
      mine.source_is_local = some_local && !one_in(3);
      if (step.kind == Kind::collect) mine.count = one_in(4) ? 0 : below(step.count + 1);
      if (!in_place) continue;
      if (step.kind == Kind::fcollect) {
        mine.source = step.dest + rank * block;
      } else {
        mine.dest =
            step.source + (step.kind == Kind::reduce_scatter && onto_own_block ? rank * block : 0);
      }
    }
    steps[below(size_)].is_late = one_in(4);
    if (step.kind == Kind::alltoallv) lay_out_blocks(steps);

    play(steps, element, arithmetic);
    for (int rank = 0; rank < size_; ++rank) scripts_[rank].steps.push_back(steps[rank]);
    last_source_ = source;
    last_dest_ = dest;
  }

  // Blocks of any size up to the count, received in reverse order.
  void lay_out_blocks(std::vector<Step>& steps) {
    const std::size_t most = steps[0].count;
    const std::size_t arrays = reserve(4 * size_ * sizeof(std::size_t), sizeof(std::size_t)).start;
    const auto set = [&](int rank, int array, int index, std::size_t value) {
      preset(rank, arrays + (array * size_ + index) * sizeof value, &value, sizeof value);
    };
    for (int from = 0; from < size_; ++from) {
      steps[from].arrays = arrays;
      for (int to = 0; to < size_; ++to) {
        const std::size_t count = one_in(4) ? 0 : below(most + 1);
        set(to, 0, from, count);
        set(to, 1, from, (size_ - from) * most - count);
        set(from, 2, to, count);
        set(from, 3, to, to * most);
      }
    }
  }

  void play(const std::vector<Step>& steps, std::size_t element, const Arithmetic& arithmetic) {
    std::vector<Bytes> earlier;
    std::vector<const unsigned char*> sources;
    earlier.reserve(size_);
    sources.reserve(size_);
    for (int rank = 0; rank < size_; ++rank) {
      const Bytes& arena = scripts_[rank].after;
      const std::size_t reach = size_ * 3 * element * steps[rank].count;
      const auto first = arena.begin() + static_cast<std::ptrdiff_t>(steps[rank].source);
      sources.push_back(
          earlier.emplace_back(first, first + std::min<std::ptrdiff_t>(reach, arena.end() - first))
              .data());
    }
    for (int to = 0; to < size_; ++to) {
      const Step& step = steps[to];
      unsigned char* dest = scripts_[to].after.data() + step.dest;
      const std::size_t count = step.count;
      const auto entry = [&](int rank, int array, int index) {
        return load<std::size_t>(&scripts_[rank].after[step.arrays + (array * size_ + index) *
                                                                         sizeof(std::size_t)]) *
               element;
      };
      if (step.kind == Kind::broadcast) std::copy_n(sources[step.root], count, dest);
      for (int from = 0; from < size_; ++from) {
        if (step.kind == Kind::fcollect || step.kind == Kind::collect)
          dest = std::copy_n(sources[from], steps[from].count, dest);
        if (step.kind == Kind::alltoallv)
          std::copy_n(sources[from] + entry(from, 3, to), entry(from, 2, to),
                      dest + entry(to, 1, from));
        for (std::size_t i = 0;
             (step.kind == Kind::alltoall || step.kind == Kind::alltoalls) && i < count; ++i) {
          std::copy_n(sources[from] + (to * count + i) * step.source_stride * element, element,
                      dest + (from * count + i) * step.dest_stride * element);
        }
      }
      if (step.kind != Kind::reduce && step.kind != Kind::reduce_scatter) continue;
      std::vector<const unsigned char*> terms = sources;
      for (auto& term : terms) term += step.kind == Kind::reduce ? 0 : to * count * element;
      for (std::size_t i = 0; i < count; ++i) {
        combine_by_machine(arithmetic, terms, dest + i * element);
        for (auto& term : terms) term += element;
      }
    }
  }

  // Each machine's terms first, in the order of rank, and then those results.
  void combine_by_machine(const Arithmetic& arithmetic,
                          const std::vector<const unsigned char*>& terms, unsigned char* to) const {
    if (machines_.front() == machines_.back()) return arithmetic.combine(arithmetic.op, terms, to);
    std::vector<std::array<unsigned char, 8>> partials(size_);
    std::vector<const unsigned char*> results;
    for (int first = 0, end = 0; first < size_; first = end) {
      while (end < size_ && machines_[end] == machines_[first]) ++end;
      arithmetic.combine(arithmetic.op, {terms.begin() + first, terms.begin() + end},
                         partials[first].data());
      results.push_back(partials[first].data());
    }
    arithmetic.combine(arithmetic.op, results, to);
  }

  Random random_;
  const Repertoire& repertoire_;
  std::vector<int> machines_;
  int size_;
  std::vector<Script> scripts_;
  Range last_source_;
  Range last_dest_;
};

std::size_t largest_of_all(std::size_t mine) {
  const Symmetric<std::size_t> sizes;
  sizes.assign({mine});
  for (int pe = 0; pe < pes(); ++pe) mine = std::max(mine, rocshmem_size_g(sizes.get(), pe));
  return mine;
}

}  // namespace

std::vector<Reducing> every_reduction() {
#define VALUE(TN, op, T) Reducing::TN##_##op,
  return {EVERY_REDUCTION(VALUE)};
}

// The world; the odd PEs; each half; a copy of the world; and every other one of the odd PEs.
TestTeam::TestTeam(int shape) {
  const auto split = [&](int start, int stride, int size) {
    const rocshmem_team_t parent = team_;  // NOLINT(misc-misplaced-const)
    EXPECT_EQ(rocshmem_team_split_strided(parent, start, stride, size, nullptr, 0, &team_), 0);
    rocshmem_team_destroy(parent);
  };
  const int half = (pes() + 1) / 2;
  if (shape % 3 == 1) pes() > 1 ? split(1, 2, pes() / 2) : split(0, 1, 1);
  if (shape == 2) me() < half ? split(0, 1, half) : split(half, 1, pes() - half);
  if (shape == 3) split(0, 1, pes());
  if (shape == 4 && team_ != ROCSHMEM_TEAM_INVALID)
    split(0, 2, (rocshmem_team_n_pes(team_) + 1) / 2);
}

Script TestTeam::script(unsigned seed, const Repertoire& repertoire) const {
  if (team_ == ROCSHMEM_TEAM_INVALID) return {};
  std::vector<int> machines(rocshmem_team_n_pes(team_));
  for (int rank = 0; int& machine : machines) {
    machine = machine_of(rocshmem_team_translate_pe(team_, rank++, ROCSHMEM_TEAM_WORLD));
  }
  return Author(seed, repertoire, machines).take(rocshmem_team_my_pe(team_));
}

Arena::Arena(const Script& script, long heap)
    : script_(script), bytes_(largest_of_all(script.before.size())), memory_(bytes_, heap) {
  reset();
}

void Arena::reset() const {
  Bytes bytes = script_.before;
  bytes.resize(bytes_, kGuard);
  memory_.assign(bytes);
}

testing::AssertionResult Arena::is_as_modelled() const {
  Bytes expected = script_.after;
  expected.resize(bytes_, kGuard);
  testing::AssertionResult result = same(memory_.values(), expected);
  for (const Step& step : script_.steps) {
    result << "\n  kind " << static_cast<int>(step.kind) << ", reduction "
           << static_cast<int>(step.reducing) << ", count " << step.count << ", dest " << step.dest
           << ", source " << step.source << (step.source_is_local ? " local" : "");
  }
  return result;
}
