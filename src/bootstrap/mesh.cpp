#include "bootstrap/mesh.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

namespace anyshmem {
namespace {

// An empty message would read as the end of the connection.
using Token = std::array<std::byte, 1>;

void send_token(const Channel& channel, int fd = -1) { channel.send(Token{}, fd); }

Descriptor receive_token(const Channel& channel) {
  Token token{};
  return channel.receive(token);
}

}  // namespace

Mesh::Mesh(const Member& member, Timeout timeout)
    : my_pe_(member.pe), n_pes_(member.n_pes), channels_(rendezvous(member, timeout)) {}

void Mesh::gather_in_place(std::span<std::byte> all, std::size_t each) const {
  if (my_pe_ != 0) {
    channels_[0].send(all.subspan(my_pe_ * each, each));
    channels_[0].receive(all);
    return;
  }
  for (int pe = 1; pe < n_pes_; ++pe) channels_[pe].receive(all.subspan(pe * each, each));
  for (const Channel& guest : guests()) guest.send(all);
}

std::size_t Mesh::minimum(std::size_t mine) const { return std::ranges::min(gather(mine)); }

std::vector<Descriptor> Mesh::gather_descriptors(const Descriptor& mine) const {
  std::vector<Descriptor> all(n_pes_);
  if (my_pe_ != 0) {
    send_token(channels_[0], mine.get());
    for (Descriptor& descriptor : all) descriptor = receive_token(channels_[0]);
    send_token(channels_[0]);
    return all;
  }
  all[0] = Descriptor(check(fcntl(mine.get(), F_DUPFD_CLOEXEC, 0), "duplicating a descriptor"));
  for (int pe = 1; pe < n_pes_; ++pe) all[pe] = receive_token(channels_[pe]);
  for (const Channel& guest : guests()) {
    for (const Descriptor& descriptor : all) send_token(guest, descriptor.get());
    receive_token(guest);  // Linux limits the descriptors that a user has in flight.
  }
  return all;
}

Descriptor Mesh::share_file(const char* label, std::size_t bytes) const {
  if (my_pe_ != 0) return receive_token(channels_[0]);
  Descriptor file = anonymous_file(label, bytes);
  for (const Channel& guest : guests()) send_token(guest, file.get());
  return file;
}

std::optional<std::string> Mesh::first_failure(const std::function<void()>& step) const {
  std::array<char, 200> mine{};
  try {
    step();
  } catch (const std::runtime_error& error) {
    concat("on PE ", my_pe_, ", ", error.what()).copy(mine.data(), mine.size() - 1);
  }
  for (const auto& message : gather(mine)) {
    if (message[0] != '\0') return message.data();
  }
  return std::nullopt;
}

}  // namespace anyshmem
