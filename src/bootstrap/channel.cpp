#include "bootstrap/channel.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace anyshmem {
namespace {

struct Envelope {
  Envelope(void* data, std::size_t bytes) : part{data, bytes} {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  iovec part;
  msghdr header{};
};

}  // namespace

void Channel::check_transfer(ssize_t bytes, const char* what) const {
  if (bytes == 0 || (bytes < 0 && (errno == EPIPE || errno == ECONNRESET))) {
    throw PeerLost(peer_, " has left the job");
  }
  if (bytes < 0 && (errno == ETIMEDOUT || errno == EHOSTUNREACH || errno == ENETUNREACH)) {
    throw LinkLost("the link to ", peer_, " is down");
  }
  check(bytes, what);
}

// A message is its length, and then its bytes.
void Channel::send(std::string_view message, int fd) const {
  std::string frame = to_message(std::uint64_t{message.size()}).append(message);
  for (std::size_t done = 0; done < frame.size();) {
    Envelope envelope(&frame[done], frame.size() - done);
    if (fd < 0 || done != 0) {
      envelope.header.msg_controllen = 0;
    } else {
      cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
      rights->cmsg_len = CMSG_LEN(sizeof fd);
      rights->cmsg_level = SOL_SOCKET;
      rights->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    }
    const ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket_.get(), &envelope.header, MSG_NOSIGNAL));
    check_transfer(sent, "sending to another PE");
    done += sent;
  }
}

std::string Channel::receive(Descriptor* descriptor) const {
  constexpr std::uint64_t kLongest = 1 << 30;
  constexpr std::uint64_t kFirstPiece = 1 << 16;
  std::uint64_t length = 0;
  fill(&length, sizeof length, descriptor);
  if (length > kLongest) throw Error(peer_, " is out of step with this PE");
  // A damaged length takes no more memory than the bytes that follow it.
  std::string message;
  while (message.size() < length) {
    const std::size_t done = message.size();
    message.resize(std::min(length, 2 * done + kFirstPiece));
    fill(&message[done], message.size() - done, descriptor);
  }
  return message;
}

void Channel::fill(void* start, std::size_t bytes, Descriptor* descriptor) const {
  for (std::size_t done = 0; done < bytes;) {
    Envelope envelope(static_cast<char*>(start) + done, bytes - done);
    const ssize_t received =
        TEMP_FAILURE_RETRY(recvmsg(socket_.get(), &envelope.header, MSG_CMSG_CLOEXEC));
    check_transfer(received, "receiving from another PE");
    done += received;

    if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
      Descriptor arrived(fd);
      if (descriptor != nullptr) *descriptor = std::move(arrived);
    }
    if ((envelope.header.msg_flags & MSG_CTRUNC) != 0) {
      throw Error("too many open files; raise ulimit -n");
    }
  }
}

}  // namespace anyshmem
