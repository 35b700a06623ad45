#include "relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>

#include <array>
#include <climits>

#include "process.hpp"
#include "sizes.hpp"

namespace anyshmem::tool {
namespace {

// A longer line is passed on in pieces, which bounds the launcher's memory.
constexpr std::size_t kLongestLine = 16 * kMiB;

}  // namespace

void Sink::write(const Relay* writer, std::string_view text) {
  if (text.empty()) return;
  if (open_line_ != nullptr && open_line_ != writer) backlog_ += '\n';
  backlog_ += text;
  open_line_ = text.ends_with('\n') ? nullptr : writer;
  flush();
}

// The descriptor is shared with other processes, so it is not made non-blocking. A pipe that
// reports room has room for PIPE_BUF bytes.
void Sink::flush() {
  for (pollfd room{fd_, POLLOUT, 0}; flushed_ < backlog_.size() && !is_broken();) {
    if (poll(&room, 1, 0) <= 0) return;
    const ssize_t written = ::write(fd_, &backlog_[flushed_],
                                    std::min<std::size_t>(backlog_.size() - flushed_, PIPE_BUF));
    if (written >= 0) {
      flushed_ += written;
    } else if (errno != EAGAIN && errno != EINTR) {
      error_ = errno;
    }
  }
  backlog_.clear();
  flushed_ = 0;
}

Relay::Relay(Sink& sink) : sink_(&sink) {
  termios raw{};
  cfmakeraw(&raw);
  int reader = -1;
  int writer = -1;
  if (isatty(sink.fd()) != 0 && openpty(&reader, &writer, nullptr, &raw, nullptr) == 0) {
    reader_ = Descriptor(reader);
    writer_ = Descriptor(writer);
    for (const int end : {reader, writer}) check(fcntl(end, F_SETFD, FD_CLOEXEC), "fcntl");
  } else {
    Pipe pipe;
    reader_ = std::move(pipe.reader);
    writer_ = std::move(pipe.writer);
  }
  check(fcntl(reader_.get(), F_SETFL, O_NONBLOCK), "fcntl");
}

bool Relay::pump() {
  std::array<char, 64 * kKiB> buffer;
  const ssize_t bytes = TEMP_FAILURE_RETRY(read(reader_.get(), buffer.data(), buffer.size()));
  if (bytes <= 0) {
    if (bytes == 0 || errno != EAGAIN) finish();
    return false;
  }
  const std::string_view text(buffer.data(), bytes);
  const std::size_t whole = text.rfind('\n') + 1;
  partial_ += text.substr(0, whole);
  if (whole != 0 || partial_.size() > kLongestLine) sink_->write(this, std::exchange(partial_, {}));
  partial_ += text.substr(whole);
  // Closing passes the broken pipe on to the process.
  if (sink_->is_broken()) finish();
  return true;
}

void Relay::drain() {
  while (reader_.get() >= 0 && pump()) {
  }
  finish();
}

void Relay::finish() {
  sink_->write(this, std::exchange(partial_, {}));
  reader_ = {};
}

}  // namespace anyshmem::tool
