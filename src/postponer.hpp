// ROCSHMEM_REORDER's stand-in for the network. It holds near PEs' operations back for milliseconds,
// and delivers them in an order that the model allows and the seed chooses, so a program that lacks
// a fence or a quiet fails. Any thread may use it. Remote ends are far addresses.
#pragma once

#include <anyshmem/request.hpp>
#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <random>
#include <thread>
#include <vector>

namespace anyshmem {

class Postponer {
 public:
  Postponer(std::uint64_t seed, int pe);

  void put(std::uint64_t context, const FarTransfer& transfer, Done done);
  void get(std::uint64_t context, const FarTransfer& transfer, Done done);
  std::uint64_t atomic(std::uint64_t context, const AtomicRequest& request, Done done);
  void start_fetch(std::uint64_t context, const AtomicRequest& request, void* old);

  // For the puts to that symmetric address, or with null for all that the context has.
  void fence(std::uint64_t context, const void* dest);
  void quiet(std::uint64_t context);

  // From now on a fence delivers, since it must order what the library does not see.
  void expect_plain_stores();
  // Does what still needs the calling thread's local buffers.
  void release_buffers();

 private:
  using Clock = std::chrono::steady_clock;

  struct Operation {
    enum Kind { put, get, atomic };

    Kind kind;
    std::uint64_t context;
    const void* remote;
    FarTransfer transfer{};
    AtomicRequest request{};
    void* old = nullptr;       // Where an atomic that has not waited leaves its word's value.
    std::vector<char> data{};  // A put's source, once it has been read.
    std::thread::id issuer = std::this_thread::get_id();
    std::uint64_t number = 0;
    std::uint64_t fenced_before = UINT64_MAX;  // The first number that must follow it.
    Clock::time_point due = Clock::time_point::max();

    bool precedes(const Operation& later) const;
    void read_source();
    std::uint64_t apply() const;
  };
  using Place = std::list<Operation>::iterator;

  Place add(Operation operation);
  void hold(Operation operation);
  void deliver_predecessors(Place place);
  Place deliver(Place place);
  void deliver_when_due(const std::stop_token& stop);

  std::mutex mutex_;  // Guards all the rest.
  std::condition_variable_any has_news_;
  std::mt19937_64 random_;
  std::list<Operation> pending_;  // In the order of issue.
  std::size_t held_bytes_ = 0;
  std::uint64_t issued_ = 0;
  std::optional<Clock::time_point>
      early_time_;  // When the last goes. Empty while the thread sleeps.
  bool has_plain_stores_ = false;
  std::jthread thread_;
};

}  // namespace anyshmem
