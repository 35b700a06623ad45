// Passes on the output of many processes without mixing their lines.
#pragma once

#include <string>
#include <string_view>

#include "descriptor.hpp"

namespace anyshmem::tool {

class Relay;

// One of the launcher's own output streams. It never blocks, so a reader that has stalled cannot
// keep the launcher from its signals.
class Sink {
 public:
  explicit Sink(int fd) : fd_(fd) {}

  int fd() const { return fd_; }
  // Whether its reader has gone, or its disk is full.
  bool is_broken() const { return error_ != 0; }
  int error() const { return error_; }
  bool has_backlog() const { return !backlog_.empty(); }

  // Starts a new line first, if another writer left one open.
  void write(const Relay* writer, std::string_view text);
  // Passes on as much of the backlog as its reader has room for.
  void flush();

 private:
  int fd_;
  int error_ = 0;
  const Relay* open_line_ = nullptr;
  std::string backlog_;
  std::size_t flushed_ = 0;
};

// One output stream of one process.
class Relay {
 public:
  explicit Relay(Sink& sink);

  // The end for the process. It is a terminal if the sink is one, so that C's output stays timely.
  Descriptor take_writer() { return std::move(writer_); }
  // What to poll. Negative once the stream has ended, and while the sink is behind.
  int reader() const { return sink_->has_backlog() ? -1 : reader_.get(); }

  // Passes on the whole lines of one read. Returns whether there was anything to read.
  bool pump();
  // Passes on all that is left, and ends the stream.
  void drain();

 private:
  void finish();

  Sink* sink_;
  Descriptor reader_;
  Descriptor writer_;
  std::string partial_;
};

}  // namespace anyshmem::tool
