#include "bootstrap/mesh.hpp"

#include <fcntl.h>

#include <algorithm>

namespace anyshmem {
namespace {

Descriptor receive_descriptor(const Channel& channel) {
  Descriptor descriptor;
  channel.receive(&descriptor);
  return descriptor;
}

// The centre joins the star's messages, and hands out what `finish` makes of that.
template <class Finish>
std::string join_in(const Star& star, std::string message, Finish finish) {
  if (!star.is_centre) {
    star.channels[0].send(message);
    return star.channels[0].receive();
  }
  for (const Channel& channel : star.channels) message += channel.receive();
  message = finish(std::move(message));
  for (const Channel& channel : star.channels) channel.send(message);
  return message;
}

}  // namespace

Mesh::Mesh(const Member& member)
    : my_pe_(member.pe),
      n_pes_(member.n_pes),
      secret_(member.ticket.secret),
      party_(rendezvous(member)),
      n_near_(own_machine().size),
      near_rank_(my_pe_ - own_machine().first) {
  for (int pe = 0; pe < n_pes_; ++pe) {
    if (machine_of(machines(), pe).kernel == own_machine().kernel) neighbours_.push_back(pe);
  }
}

std::string Mesh::name_of(int pe) const {
  return has_network() ? name_pe(pe, machine_of(machines(), pe).host) : concat("PE ", pe);
}

std::string Mesh::join(std::string mine) const {
  return join_in(party_.near, std::move(mine), [&](std::string of_machine) {
    return join_in(party_.leaders, std::move(of_machine), [](std::string all) { return all; });
  });
}

std::size_t Mesh::minimum(std::size_t mine) const { return std::ranges::min(gather(mine)); }

std::optional<std::string> Mesh::first_failure(const std::function<void()>& step) const {
  std::string mine;
  try {
    step();
  } catch (const std::runtime_error& error) {
    mine = concat("on PE ", my_pe_, ", ", error.what(), '\0');
  }
  const std::string all = join(std::move(mine));
  return all.empty() ? std::nullopt : std::optional(all.substr(0, all.find('\0')));
}

std::vector<Descriptor> Mesh::gather_descriptors(const Descriptor& mine) const {
  const std::vector<Channel>& channels = party_.near.channels;
  std::vector<Descriptor> all(n_near_);
  if (!party_.near.is_centre) {
    channels[0].send("", mine.get());
    for (Descriptor& descriptor : all) descriptor = receive_descriptor(channels[0]);
    channels[0].send("");
    return all;
  }
  all[0] = Descriptor(check(fcntl(mine.get(), F_DUPFD_CLOEXEC, 0), "duplicating a descriptor"));
  std::ranges::transform(channels, all.begin() + 1, receive_descriptor);
  for (const Channel& guest : channels) {
    for (const Descriptor& descriptor : all) guest.send("", descriptor.get());
    guest.receive();  // Linux limits the descriptors that a user has in flight.
  }
  return all;
}

Descriptor Mesh::share_file(const char* label, std::size_t bytes) const {
  if (!party_.near.is_centre) return receive_descriptor(party_.near.channels[0]);
  Descriptor file = anonymous_file(label, bytes);
  for (const Channel& guest : party_.near.channels) guest.send("", file.get());
  return file;
}

}  // namespace anyshmem
