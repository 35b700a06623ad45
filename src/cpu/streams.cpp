// Streams: a thread each, which runs its work in order.
#include <pthread.h>

#include <algorithm>
#include <anyshmem/cpu/streams.hpp>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace anyshmem::cpu {

class Stream {
 public:
  explicit Stream(bool blocking) : blocking_(blocking) {
    push({}, [] {});
  }

  bool is_blocking() const { return blocking_; }
  const Completion& last() const { return last_; }

  // What it has been given since a capture began. Guarded by the device's mutex.
  std::unique_ptr<Graph> captured;

  Completion push(std::vector<Completion> after, std::function<void()> work) {
    std::promise<void> done;
    last_ = done.get_future();
    const std::scoped_lock lock(mutex_);
    tasks_.push_back({std::move(after), std::move(work), std::move(done)});
    wake_.notify_one();
    return last_;
  }

 private:
  struct Task {
    std::vector<Completion> after;
    std::function<void()> work;
    std::promise<void> done;
  };

  // Finishes what is queued before it stops.
  void serve(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "anyshmem-cpu");  // The threads of its kernels inherit it.
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [&] { return !tasks_.empty(); })) {
      Task task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      for (const Completion& earlier : task.after) earlier.wait();
      task.work();
      task.done.set_value();
      lock.lock();
    }
  }

  bool blocking_;
  Completion last_;  // Guarded by the device's mutex.
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<Task> tasks_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

namespace {

struct Device {
  Device() { streams.emplace_back(true); }

  Stream& resolve(Stream* stream) { return stream == nullptr ? streams.front() : *stream; }

  // The work of other streams that `stream`'s next work must follow.
  std::vector<Completion> predecessors(Stream* stream) {
    if (stream != nullptr) {
      return stream->is_blocking() ? std::vector{streams.front().last()}
                                   : std::vector<Completion>{};
    }
    std::vector<Completion> all;
    for (const Stream& other : streams) {
      if (other.is_blocking()) all.push_back(other.last());
    }
    return all;
  }

  std::mutex mutex;
  std::list<Stream> streams;  // The default stream is first.
};

// Never destroyed: at exit, a kernel may be waiting for ever.
Device& device() {
  static auto* const instance = new Device;
  return *instance;
}

}  // namespace

Stream* create_stream(bool blocking) {
  const std::scoped_lock lock(device().mutex);
  return &device().streams.emplace_back(blocking);
}

void destroy_stream(Stream* stream) {
  last_work(stream).wait();
  const std::scoped_lock lock(device().mutex);
  device().streams.remove_if([&](const Stream& candidate) { return &candidate == stream; });
}

Completion enqueue(Stream* stream, std::function<void()> work) {
  const std::scoped_lock lock(device().mutex);
  if (stream != nullptr && stream->captured) {
    stream->captured->push_back(std::move(work));
    return stream->last();
  }
  return device().resolve(stream).push(device().predecessors(stream), std::move(work));
}

Completion last_work(Stream* stream) {
  const std::scoped_lock lock(device().mutex);
  return device().resolve(stream).last();
}

bool begin_capture(Stream* stream) {
  const std::scoped_lock lock(device().mutex);
  if (stream == nullptr || stream->captured) return false;
  stream->captured = std::make_unique<Graph>();
  return true;
}

Graph* end_capture(Stream* stream) {
  const std::scoped_lock lock(device().mutex);
  return device().resolve(stream).captured.release();
}

bool is_capturing(Stream* stream) {
  const std::scoped_lock lock(device().mutex);
  return device().resolve(stream).captured != nullptr;
}

void synchronize_all() {
  std::vector<Completion> all;
  {
    const std::scoped_lock lock(device().mutex);
    for (const Stream& stream : device().streams) all.push_back(stream.last());
  }
  for (const Completion& completion : all) completion.wait();
}

}  // namespace anyshmem::cpu
