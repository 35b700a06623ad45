// Collectives for set-up and heap growth, relayed by PE 0. One thread uses them at a time.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "bootstrap/rendezvous.hpp"

namespace anyshmem {

class Mesh {
 public:
  Mesh(const Member& member, Timeout timeout);

  int my_pe() const { return my_pe_; }
  int n_pes() const { return n_pes_; }

  template <class T>
  std::vector<T> gather(const T& mine) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(n_pes_, mine);
    gather_in_place(std::as_writable_bytes(std::span(all)), sizeof(T));
    return all;
  }

  std::size_t minimum(std::size_t mine) const;

  // Every PE's descriptor, indexed by PE.
  std::vector<Descriptor> gather_descriptors(const Descriptor& mine) const;

  // A file of zeros that PE 0 makes and all PEs hold.
  Descriptor share_file(const char* label, std::size_t bytes) const;

  // Runs `step`. If it throws on any PE, every PE gets the first such PE's message.
  std::optional<std::string> first_failure(const std::function<void()>& step) const;

 private:
  void gather_in_place(std::span<std::byte> all, std::size_t each) const;
  std::span<const Channel> guests() const { return std::span(channels_).subspan(1); }

  int my_pe_;
  int n_pes_;
  std::vector<Channel> channels_;
};

}  // namespace anyshmem
