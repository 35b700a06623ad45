#include "bootstrap/channel.hpp"

#include <sys/socket.h>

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

void Channel::lost() const { throw PeerLost("PE ", peer_, " has left the job"); }

void Channel::send(std::span<const std::byte> message, int fd) const {
  Envelope envelope(const_cast<std::byte*>(message.data()), message.size());
  if (fd < 0) {
    envelope.header.msg_controllen = 0;
  } else {
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    rights->cmsg_len = CMSG_LEN(sizeof fd);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  }
  const ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket_.get(), &envelope.header, MSG_NOSIGNAL));
  if (sent < 0 && (errno == EPIPE || errno == ECONNRESET)) lost();
  check(sent, "sending to another PE");
}

Descriptor Channel::receive(std::span<std::byte> message) const {
  Envelope envelope(message.data(), message.size());
  const ssize_t received =
      TEMP_FAILURE_RETRY(recvmsg(socket_.get(), &envelope.header, MSG_CMSG_CLOEXEC));
  if (received == 0 || (received < 0 && errno == ECONNRESET)) lost();
  check(received, "receiving from another PE");

  int fd = -1;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
    std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
  }
  Descriptor descriptor(fd);
  if ((envelope.header.msg_flags & MSG_CTRUNC) != 0) {
    throw Error("too many open files; raise ulimit -n");
  }
  if (static_cast<std::size_t>(received) != message.size() ||
      (envelope.header.msg_flags & MSG_TRUNC) != 0) {
    throw Error("PE ", peer_, " is out of step with this one");
  }
  return descriptor;
}

}  // namespace anyshmem
