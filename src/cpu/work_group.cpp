// Runs grids: a work-group at a time on each OS thread, and its lanes in turn as fibers.
#include <sched.h>

#include <algorithm>
#include <anyshmem/cpu/streams.hpp>
#include <anyshmem/library.hpp>
#include <anyshmem/words.hpp>
#include <atomic>
#include <boost/context/fiber.hpp>
#include <chrono>
#include <thread>
#include <vector>

#include "cpu/stack_switch.hpp"
#include "cpu/stacks.hpp"

__thread uint3 threadIdx;
__thread uint3 blockIdx;
__thread dim3 blockDim;
__thread dim3 gridDim;

namespace anyshmem::cpu {

__thread bool in_kernel = false;
__thread void* dynamic_shared = nullptr;

namespace {

using boost::context::fiber;

constexpr Call kKernel{"CPU kernel"};

std::uint64_t volume(dim3 shape) { return std::uint64_t{shape.x} * shape.y * shape.z; }

uint3 position(std::uint64_t rank, dim3 shape) {
  return {static_cast<unsigned>(rank % shape.x), static_cast<unsigned>(rank / shape.x % shape.y),
          static_cast<unsigned>(rank / shape.x / shape.y)};
}

struct Barrier {
  unsigned arrived = 0;
  unsigned generation = 0;

  void open_if_full(unsigned members) {
    if (arrived == 0 || arrived < members) return;
    arrived = 0;
    ++generation;
  }
};

struct Wave {
  unsigned live = 0;
  Barrier sync;
  Barrier exchange;
  // Indexed by the exchange's generation: a lane can be one exchange ahead of the slowest reader.
  std::array<Exchange, 2> exchanges{};
};

struct Lane {
  unsigned rank = 0;
  uint3 index{};
  fiber context;  // Empty before it starts and after it returns.
  StackExtent stack;
  bool returned = false;
  const Barrier* barrier = nullptr;
  unsigned generation = 0;

  bool can_run() const {
    return !returned && (barrier == nullptr || barrier->generation != generation);
  }
};

class WorkGroup {
 public:
  explicit WorkGroup(const Launch& launch)
      : launch_(launch),
        lanes_(volume(launch.block)),
        waves_((lanes_.size() + launch.wave_size - 1) / launch.wave_size),
        shared_(launch.shared_bytes / sizeof(Chunk) + 1) {
    for (unsigned rank = 0; rank < lanes_.size(); ++rank) {
      lanes_[rank].rank = rank;
      lanes_[rank].index = position(rank, launch.block);
    }
  }

  void run(std::uint64_t block) {
    blockIdx = position(block, launch_.grid);
    blockDim = launch_.block;
    gridDim = launch_.grid;
    dynamic_shared = shared_.data();
    live_ = lanes_.size();
    for (Lane& lane : lanes_) {
      lane.returned = false;
      ++wave_of(lane).live;
    }
    while (live_ != 0) run_round();
    if (library::view.reorders) library::release_buffers();
  }

  void yield() {
    void* frames = start_switch(scheduler_stack_);
    scheduler_ = std::move(scheduler_).resume();
    finish_switch(frames);
  }

  void idle(std::int64_t& since) {
    if (since == 0) {
      since = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    }
    youngest_wait_ = std::max(youngest_wait_, since);
    ++idle_lanes_;
    yield();
  }

  bool is_dynamic_shared(const void* address) const {
    return address_of(address) - address_of(shared_.data()) < launch_.shared_bytes;
  }

  void sync_work_group() { arrive(barrier_, live_); }
  void sync_wave() { arrive(wave_of(*running_).sync, wave_of(*running_).live); }

  const Exchange& exchange(std::uint64_t value) {
    Wave& wave = wave_of(*running_);
    Exchange& exchange = wave.exchanges[wave.exchange.generation % 2];
    const unsigned lane = running_->rank % launch_.wave_size;
    if (wave.exchange.arrived == 0) exchange.lanes = 0;
    exchange.lanes |= std::uint64_t{1} << lane;
    exchange.values[lane] = value;
    arrive(wave.exchange, wave.live);
    return exchange;
  }

 private:
  // Lanes that poll with plain atomics look busy, so the core is offered to others now and then.
  static constexpr unsigned kRoundsPerYield = 64;

  Wave& wave_of(const Lane& lane) { return waves_[lane.rank / launch_.wave_size]; }

  void run_round() {
    unsigned ran = 0;
    idle_lanes_ = 0;
    youngest_wait_ = 0;
    for (Lane& lane : lanes_) {
      if (!lane.can_run()) continue;
      resume(lane);
      ++ran;
    }
    if (ran == 0) library::refuse(kKernel, {Misuse::split_barrier, 0, 0, 0});
    if (idle_lanes_ == ran) {
      library::idle(kKernel, youngest_wait_);
    } else if (++rounds_ % kRoundsPerYield == 0) {
      sched_yield();
    }
  }

  void start(Lane& lane) {
    const Stacks::Stack stack = stacks_.take();
    lane.stack = {static_cast<char*>(stack.sp) - stack.size, stack.size};
    forget_frames(lane.stack);
    lane.context =
        fiber(std::allocator_arg, boost::context::preallocated(stack.sp, stack.size, stack),
              Stacks::Owner{&stacks_}, [this](fiber&& scheduler) {
                scheduler_stack_ = finish_switch(nullptr);
                scheduler_ = std::move(scheduler);
                launch_.kernel();
                retire(*running_);
                dead_frames_ = start_switch(scheduler_stack_);
                return std::move(scheduler_);
              });
  }

  void resume(Lane& lane) {
    if (!lane.context) start(lane);
    running_ = &lane;
    threadIdx = lane.index;
    lane.barrier = nullptr;
    void* frames = start_switch(lane.stack);
    lane.context = std::move(lane.context).resume();
    finish_switch(frames);
    if (lane.returned) free_frames(dead_frames_, scheduler_stack_);
  }

  void arrive(Barrier& barrier, unsigned members) {
    running_->barrier = &barrier;
    running_->generation = barrier.generation;
    ++barrier.arrived;
    barrier.open_if_full(members);
    yield();
  }

  void retire(Lane& lane) {
    lane.returned = true;
    Wave& wave = wave_of(lane);
    barrier_.open_if_full(--live_);
    wave.sync.open_if_full(--wave.live);
    wave.exchange.open_if_full(wave.live);
  }

  const Launch& launch_;
  Stacks stacks_;
  std::vector<Lane> lanes_;
  std::vector<Wave> waves_;
  std::vector<Chunk> shared_;
  Barrier barrier_;
  unsigned live_ = 0;
  Lane* running_ = nullptr;
  fiber scheduler_;
  StackExtent scheduler_stack_;
  void* dead_frames_ = nullptr;  // Of the lane that last returned.
  unsigned rounds_ = 0;
  unsigned idle_lanes_ = 0;
  std::int64_t youngest_wait_ = 0;
};

thread_local WorkGroup* current = nullptr;

}  // namespace

void run(const Launch& launch) {
  const std::uint64_t blocks = volume(launch.grid);
  std::atomic<std::uint64_t> next_block = 0;
  const auto work = [&] {
    WorkGroup group(launch);
    current = &group;
    in_kernel = true;
    for (std::uint64_t block = next_block++; block < blocks; block = next_block++) group.run(block);
    in_kernel = false;
    current = nullptr;
  };
  const auto resident = std::min<std::uint64_t>(blocks, resident_groups(volume(launch.block)));
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < resident) helpers.emplace_back(work);
  work();
}

// Atomics and clocks are plain functions, which host code can call too.
void yield() {
  if (in_kernel) current->yield();
}

void idle(std::int64_t& since) { current->idle(since); }
bool is_dynamic_shared(const void* address) { return current->is_dynamic_shared(address); }
void sync_work_group() { current->sync_work_group(); }
void sync_wave() { current->sync_wave(); }
const Exchange& exchange(std::uint64_t value) { return current->exchange(value); }

}  // namespace anyshmem::cpu
