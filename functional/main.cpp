// One PE of the driver: starts, runs the tests that were asked for, and gives the verdict.
#include <strings.h>

#include <cstdio>
#include <map>
#include <sstream>

#include "catalogue.hpp"
#include "run.hpp"

namespace functional {
namespace {

bool can_run(const Test& test) { return test.pes == kAnyPes || rocshmem_n_pes() == 2; }

std::vector<Test> catalogue() {
  std::vector<Test> all;
  for (const Family& family :
       {atomics(), barriers(), collectives(), fences(), floods(), host_calls(), host_waits(),
        modules(), setup(), streams(), teams(), tiles(), transfers()}) {
    all.insert(all.end(), family.begin(), family.end());
  }
  std::ranges::sort(all, {}, &Test::number);
  return all;
}

bool same_word(const std::string& a, const char* b) { return strcasecmp(a.c_str(), b) == 0; }

std::vector<Test> select(const std::string& request) {
  std::vector<Test> all = catalogue();
  if (same_word(request, "all")) {
    std::erase_if(all, [](const Test& test) { return !can_run(test); });
    return all;
  }
  std::vector<Test> chosen;
  std::istringstream words(request + ',');
  for (std::string word; std::getline(words, word, ',');) {
    const auto test = std::ranges::find_if(all, [&](const Test& candidate) {
      return word == std::to_string(candidate.number) || same_word(word, candidate.name);
    });
    if (test == all.end()) throw Refusal("there is no test \"" + word + "\"; --list shows them");
    if (!can_run(*test)) {
      throw Refusal(std::string(test->name) + " needs 2 PEs, not " +
                    std::to_string(rocshmem_n_pes()));
    }
    chosen.push_back(*test);
  }
  return chosen;
}

// The launcher's job carries the id to every PE, and then makes way for the id's job.
void restart_from_unique_id() {
  const int me = rocshmem_my_pe();
  const int pes = rocshmem_n_pes();
  rocshmem_uniqueid_t id{};
  {
    REQUIRE_SUCCESS(rocshmem_get_uniqueid(&id));
    const Buffer<std::uint8_t> offered(std::vector(id.begin(), id.end()));
    finish_everywhere();
    rocshmem_getmem(id.data(), offered.get(), id.size(), 0);
  }
  rocshmem_finalize();
  rocshmem_init_attr_t attributes;
  REQUIRE_SUCCESS(rocshmem_set_attr_uniqueid_args(me, pes, &id, &attributes));
  REQUIRE_SUCCESS(rocshmem_init_attr(ROCSHMEM_INIT_WITH_UNIQUEID, &attributes));
}

const char* backend_name() {
  const BackendType backend = rocshmem_query_backend_type();
  if (backend == BackendType::IPC_BACKEND) return "ipc";
  return backend == BackendType::RO_BACKEND ? "ro" : "gda";
}

enum class Verdict { passed, skipped, failed };

Verdict run_test(const Test& test, const Options& options) {
  Run run(options, test.name);
  if (run.me == 0) {
    std::printf("### Creating Test:\t%s\tB=%s PE=%d W=%d Z=%d ###\n", test.title, backend_name(),
                run.pes, options.groups, options.threads);
    std::fflush(stdout);
  }
  try {
    test.body(run);
  } catch (const Refusal& refusal) {
    if (refusal.status != Refusal::kSkipped) throw;
    if (run.me == 0) std::fprintf(stderr, "SKIPPED: %s: %s\n", test.name, refusal.what());
    return Verdict::skipped;
  }
  return run.passed() ? Verdict::passed : Verdict::failed;
}

int run_tests(Options options) {
  if (options.waves != 0) options.threads = options.waves * wave_size();
  if (options.threads > kMaxGroupSize) {
    throw Refusal("--num-wf takes at most " + std::to_string(kMaxGroupSize / wave_size()));
  }
  const std::vector<Test> tests = select(options.tests);
  if (options.unique_id) restart_from_unique_id();

  std::map<Verdict, std::size_t> counts;
  for (const Test& test : tests) ++counts[run_test(test, options)];
  if (rocshmem_my_pe() == 0 && tests.size() > 1) {
    std::printf("### %zu passed, %zu skipped, %zu failed ###\n", counts[Verdict::passed],
                counts[Verdict::skipped], counts[Verdict::failed]);
  }
  if (counts[Verdict::failed] != 0) return 1;
  return counts[Verdict::passed] != 0 ? 0 : Refusal::kSkipped;
}

int dispatch(const Options& options) {
  if (!options.help && !options.list) return run_tests(options);
  if (rocshmem_my_pe() != 0) return 0;
  if (options.help) {
    std::fputs(usage().c_str(), stdout);
    return 0;
  }
  for (const Test& test : catalogue()) {
    std::printf("%-5d%-30s%-9s%s\n", test.number, test.name,
                test.pes == kTwoPes ? "2 PEs" : "any PEs", test.title);
  }
  return 0;
}

}  // namespace
}  // namespace functional

int main(int argc, char** argv) {
  using namespace functional;
  choose_device();
  rocshmem_init();  // First, so that one PE can speak for all about a bad flag.
  int status = 0;
  try {
    status = dispatch(parse_options({argv + 1, argv + argc}));
  } catch (const Refusal& refusal) {
    if (rocshmem_my_pe() == 0) {
      std::fprintf(stderr, "rocshmem_functional_tests: %s\n", refusal.what());
    }
    status = refusal.status;
  } catch (const std::exception& error) {
    require(false, error.what());
  }
  std::fflush(stdout);  // A launcher may end this PE as soon as another has failed.
  rocshmem_finalize();
  return status;
}
