// A connection to one other PE on this machine, which carries messages and file descriptors.
#pragma once

#include <cstddef>
#include <span>

#include "descriptor.hpp"

namespace anyshmem {

class Channel {
 public:
  Channel() = default;
  Channel(Descriptor socket, int peer) : socket_(std::move(socket)), peer_(peer) {}

  // Both throw PeerLost if the other end has gone.
  void send(std::span<const std::byte> message, int fd = -1) const;
  // The message must fill `message` exactly. Returns the descriptor that came with it, if any.
  Descriptor receive(std::span<std::byte> message) const;

  bool is_open() const { return socket_.get() >= 0; }

 private:
  [[noreturn]] void lost() const;

  Descriptor socket_;
  int peer_ = -1;
};

}  // namespace anyshmem
