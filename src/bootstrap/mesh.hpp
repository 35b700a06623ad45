// Collectives for set-up and heap growth, along the channels of the rendezvous. One thread uses
// them at a time. They take in every PE of the job, unless they say near.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bootstrap/rendezvous.hpp"

namespace anyshmem {

class Mesh {
 public:
  explicit Mesh(const Member& member);

  int my_pe() const { return my_pe_; }
  int n_pes() const { return n_pes_; }
  const Ticket::Bytes& secret() const { return secret_; }

  const std::vector<Machine>& machines() const { return party_.machines; }
  const Machine& own_machine() const { return machine_of(machines(), my_pe_); }
  bool has_network() const { return machines().size() > 1; }
  bool uses_tcp() const { return party_.uses_tcp; }
  int n_near() const { return n_near_; }
  int near_rank() const { return near_rank_; }
  // The PEs that share this one's cores, memory and GPUs, near or not. It is one of them.
  const std::vector<int>& neighbours() const { return neighbours_; }
  // "PE 3", and its host if the job has several.
  std::string name_of(int pe) const;

  // PE 0's, to the first PE of each other machine; or that PE's, to PE 0.
  std::vector<Channel> take_lifelines() { return std::move(party_.lifelines.channels); }

  // Every PE's message, one after another.
  std::string join(std::string mine) const;

  template <class T>
  std::vector<T> gather(const T& mine) const {
    return from_message<T>(join(to_message(mine)), n_pes_);
  }

  void barrier() const { join(""); }
  std::size_t minimum(std::size_t mine) const;

  // Runs `step`. If it throws on any PE, every PE gets the first such PE's message.
  std::optional<std::string> first_failure(const std::function<void()>& step) const;

  // Every near PE's descriptor, in order.
  std::vector<Descriptor> gather_descriptors(const Descriptor& mine) const;

  // A file of zeros that the near PEs all hold.
  Descriptor share_file(const char* label, std::size_t bytes) const;
  template <class T>
  Mapping<T> share(const char* label) const {
    void* zeros = map_file(share_file(label, sizeof(T)), sizeof(T)).release();
    return {static_cast<T*>(zeros), Unmap{sizeof(T)}};
  }

 private:
  int my_pe_;
  int n_pes_;
  Ticket::Bytes secret_;
  Party party_;
  int n_near_;
  int near_rank_;
  std::vector<int> neighbours_;
};

}  // namespace anyshmem
