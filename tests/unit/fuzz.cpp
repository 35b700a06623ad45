// Feeds the parsers of settings and of the bootstrap with mutations of good input. Each must give
// a sound result or throw Error. FUZZ_SEED and FUZZ_CASES vary the run.
#include <gtest/gtest.h>
#include <rocshmem/rocshmem_config.h>

#include <cstdlib>
#include <map>
#include <random>
#include <thread>

#include "bootstrap/rendezvous.hpp"
#include "settings.hpp"

namespace anyshmem {
namespace {

using Texts = std::vector<std::string>;

unsigned long number_from(const char* variable, unsigned long by_default) {
  const char* text = std::getenv(variable);
  return text == nullptr ? by_default : std::stoul(text);
}

// Sets variables until it is destroyed, and then puts back what they were.
class Variables {
 public:
  Variables() = default;
  Variables(const Variables&) = delete;
  Variables& operator=(const Variables&) = delete;
  ~Variables() {
    for (const auto& [name, value] : earlier_) assign(name, value);
  }

  void set(const char* name, const std::optional<std::string>& value) {
    const char* earlier = std::getenv(name);
    earlier_.emplace(name, earlier == nullptr ? std::nullopt : std::optional<std::string>(earlier));
    assign(name, value);
  }

 private:
  static void assign(const std::string& name, const std::optional<std::string>& value) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }

  std::map<std::string, std::optional<std::string>> earlier_;
};

class Fuzz : public testing::Test {
 protected:
  // `attempt` says whether its input was accepted. `cost` divides the number of cases.
  template <class Attempt>
  void repeat(unsigned cost, Attempt attempt) {
    const unsigned long cases = number_from("FUZZ_CASES", 5000) / cost;
    unsigned long accepted = 0;
    for (unsigned long i = 0; i < cases; ++i) {
      accepted += attempt() ? 1 : 0;
      ASSERT_FALSE(HasFailure()) << "FUZZ_SEED=" << seed_ << ", case " << i;
    }
    EXPECT_GT(accepted, 0U);
    EXPECT_LT(accepted, cases);
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }
  const std::string& one_of(const Texts& texts) { return texts[below(texts.size())]; }

  std::string mutate(std::string text) {
    static const Texts kSplices{"-",
                                ".",
                                ",",
                                " ",
                                "\"",
                                "\n",
                                "^",
                                "=",
                                ":",
                                "0x",
                                "e308",
                                "e-999",
                                "p99",
                                "nan",
                                "inf",
                                "ib",
                                "ms",
                                "2147483648",
                                "18446744073709551616",
                                std::string(4, '\0'),
                                "\xff\xff\xff\x7f",
                                "\xff\xff\xff\xff",
                                std::string(300, '9')};
    for (std::size_t left = below(4); left != 0; --left) {
      const std::size_t at = below(text.size() + 1);
      const std::string& splice = one_of(kSplices);
      switch (below(7)) {
        case 0:
          text.resize(at);
          break;
        case 1:
          text.erase(at, 1 + below(8));
          break;
        case 2:
          text.insert(at, splice);
          break;
        case 3:
          text.replace(at, splice.size(), splice);
          break;
        case 4:
          text.insert(at, text.substr(below(text.size() + 1)));
          break;
        case 5:
          text.replace(at, 1, 1, static_cast<char>(random_()));
          break;
        default:
          if (at < text.size()) text[at] ^= static_cast<char>(1 << below(8));
      }
    }
    return text;
  }

 private:
  unsigned long seed_ = number_from("FUZZ_SEED", 1);
  std::mt19937_64 random_{seed_};
};

// Gives the message of the Error that `parse` throws, if it does.
template <class Parse>
std::optional<std::string> refusal(Parse parse) {
  try {
    parse();
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

std::string frame(const std::string& message) {
  return to_message(std::uint64_t{message.size()}) + message;
}

// A channel whose peer has sent these bytes and gone.
Channel after_hearing(const std::string& bytes) {
  std::array<int, 2> ends{};
  check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "socketpair");
  const Descriptor peer(ends[1]);
  check(send(peer.get(), bytes.data(), bytes.size(), MSG_DONTWAIT), "send");
  return {Descriptor(ends[0]), "PE 0"};
}

TEST_F(Fuzz, ASettingIsTakenOrNamedInOneLine) {
  Texts values{"1",    "off",  "4096", "1.5GiB",     "0x100000",   "1e9",     "500ms",
               "2min", "host", "ro",   "INFO:noenv", "^=eth0,ib0", "AF_INET6"};
  for (const Setting& setting : all_settings()) values.emplace_back(setting.by_default);
  repeat(1, [&] {
    const char* name = all_settings()[below(all_settings().size())].name;
    Variables variables;
    variables.set(name, mutate(one_of(values)));
    const Settings settings = Settings::before_meeting();
    EXPECT_LE(settings.teams, kMostTeams);
    EXPECT_LE(settings.contexts, kMostContexts);
    EXPECT_GT(settings.heap_size.value_or(1), 0U);
    EXPECT_GT(settings.network_timeout.count(), 0);
    const auto line = refusal(Settings::from_environment);
    EXPECT_TRUE(!line || (line->starts_with(name) && line->find('\n') == std::string::npos))
        << *line;
    return !line;
  });
}

TEST_F(Fuzz, ATicketIsReadExactlyOrRefused) {
  const std::string good = Ticket::derive("name", "secret").to_text();
  repeat(1, [&] {
    const std::string text = mutate(good);
    return !refusal([&] {
      const Ticket ticket = Ticket::from_text(text);
      EXPECT_STRCASEEQ(ticket.to_text().c_str(), text.c_str());
      ticket.validate();
    });
  });
}

TEST_F(Fuzz, ALaunchersVariablesGiveTheirRankOrARefusal) {
  repeat(5, [&] {
    Variables variables;
    variables.set("PMIX_NAMESPACE", std::nullopt);
    variables.set(kRunTicketVariable, std::nullopt);
    variables.set("MASTER_ADDR", "127.0.0.1");  // Never mutated, since a name would be looked up.
    for (const char* name : {"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "MASTER_PORT",
                             "TORCHELASTIC_RUN_ID", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
      variables.set(name, mutate(std::to_string(below(4))));
    }
    return !refusal([&] {
      const Member member = member_from_launcher();
      EXPECT_NO_THROW(member.ticket.validate());
      if (member.pe == 0 && member.n_pes == 1) return;
      EXPECT_EQ(member.pe, std::stoll(std::getenv("RANK")));
      EXPECT_EQ(member.n_pes, std::stoll(std::getenv("WORLD_SIZE")));
    });
  });
}

TEST_F(Fuzz, AChannelGivesOnlyWholeFrames) {
  repeat(1, [&] {
    const std::size_t count = below(4);
    const std::string bytes = mutate(frame(std::string(count * sizeof(int), 'x')));
    return !refusal([&] {
      const std::string message = after_hearing(bytes).receive();
      EXPECT_TRUE(bytes.starts_with(frame(message)));
      const std::vector<int> values = from_message<int>(message, count);
      EXPECT_EQ(to_message<int>(std::span(values)), message);
    });
  });
}

TEST_F(Fuzz, AnAnswerPlacesEveryPeOrIsRefused) {
  constexpr int kPes = 5;
  const std::vector<Machine> machines{{0, 2, 1, 1, {"one"}}, {2, 3, 2, 2, {"two"}}};
  const Texts answers{'\1' + to_message<Machine>(std::span(machines)), '\0' + std::string("no")};
  repeat(1, [&] {
    return !refusal([&] {
      const Party party = hear_answer(after_hearing(frame(mutate(one_of(answers)))), kPes);
      ASSERT_FALSE(party.machines.empty());
      ASSERT_EQ(party.machines.front().first, 0);
      EXPECT_EQ(party.machines.back().end(), kPes);
      for (int pe = 0; pe < kPes; ++pe) EXPECT_LT(pe, machine_of(party.machines, pe).end());
    });
  });
}

// A new ticket has no address, so these two use only Unix sockets of its own random name.
TEST_F(Fuzz, OnlyTheRightGreetingIsToldTheSecret) {
  repeat(20, [&] {
    const Ticket ticket = Ticket::make();
    const std::string greeting = mutate(to_message(ticket.name));
    const Descriptor listener = SocketAddress(ticket.socket_name() + "-0").listen();
    Descriptor caller;
    const auto greet_once = [&] {
      if (caller.get() >= 0) throw Error("no more");
      caller = Descriptor(check(accept(listener.get(), nullptr, nullptr), "accept"));
      send(caller.get(), greeting.data(), greeting.size(), MSG_NOSIGNAL);
    };
    refusal([&] { knock(ticket, 0, {}, greet_once); });
    char first = 0;
    const bool was_told = recv(caller.get(), &first, 1, MSG_DONTWAIT) > 0;
    EXPECT_EQ(was_told, greeting.starts_with(to_message(ticket.name)));
    return was_told;
  });
}

TEST_F(Fuzz, AHelloIsDroppedOrRefusedOrMakesAParty) {
  Variables variables;
  variables.set("ROCSHMEM_BOOTSTRAP_TIMEOUT", "30");
  repeat(20, [&] {
    const Ticket ticket = Ticket::make();
    const Hello good{ticket.secret, {ANYSHMEM_VERSION}, 1, 2, {}, Site::here(), 0, 0, {}};
    std::string bytes = mutate(to_message(good));
    bytes.resize(sizeof good);
    const Hello first = from_message<Hello>(bytes, 1)[0];
    // PE 0 waits on after a stranger, and for the second call of another machine's first PE.
    const std::jthread guest([&](const std::stop_token& stop) {
      const Patience patience = [&] {
        if (stop.stop_requested()) throw Error("PE 0 is done");
      };
      for (Hello hello = first; !stop.stop_requested(); hello = good) {
        refusal([&] { knock(ticket, 0, hello, patience).receive(); });
      }
    });
    const auto line =
        refusal([&] { EXPECT_EQ(rendezvous({0, 2, ticket}).machines.back().end(), 2); });
    const bool disagrees = first.version != good.version || first.pe != 1 || first.n_pes != 2;
    EXPECT_EQ(line.has_value(), first.secret == good.secret && disagrees);
    EXPECT_EQ(line.value_or("").find('\n'), std::string::npos);
    return !line;
  });
}

}  // namespace
}  // namespace anyshmem
