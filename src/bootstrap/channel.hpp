// A connection to one other PE. It carries messages, and on one machine file descriptors too.
#pragma once

#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "descriptor.hpp"

namespace anyshmem {

template <class T>
std::string to_message(std::span<const T> values) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T>
std::string to_message(const T& value) {
  return to_message(std::span(&value, 1));
}

// Throws unless the message holds `count` values.
template <class T>
std::vector<T> from_message(std::string_view message, std::size_t count) {
  if (message.size() != count * sizeof(T)) throw Error("the PEs are out of step with each other");
  std::vector<T> values(count);
  if (count != 0) std::memcpy(static_cast<void*>(values.data()), message.data(), message.size());
  return values;
}

class Channel {
 public:
  Channel() = default;
  // `peer` is for messages, such as "PE 3 on node7".
  Channel(Descriptor socket, std::string peer)
      : socket_(std::move(socket)), peer_(std::move(peer)) {}

  // Both throw PeerLost if the other end has gone.
  void send(std::string_view message, int fd = -1) const;
  // Fills in the descriptor that came with the message, if there is a place for it.
  std::string receive(Descriptor* descriptor = nullptr) const;

  bool is_open() const { return socket_.get() >= 0; }
  int fd() const { return socket_.get(); }
  const std::string& peer() const { return peer_; }

 private:
  void fill(void* start, std::size_t bytes, Descriptor* descriptor) const;
  void check_transfer(ssize_t bytes, const char* what) const;

  Descriptor socket_;
  std::string peer_;
};

// The peer's machine has stopped answering, so nothing is known of the peer itself.
class LinkLost : public PeerLost {
 public:
  using PeerLost::PeerLost;
};

}  // namespace anyshmem
