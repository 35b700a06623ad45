// The target's end of the network: it carries out other PEs' requests, on its own memory and on
// that of the PEs near it. So an atomic has the agent that any other on that memory has.
#pragma once

#include <map>

#include "net/buffers.hpp"
#include "net/copier.hpp"
#include "net/followers.hpp"
#include "net/intakes.hpp"

namespace anyshmem {

// Heaps have one size on all PEs, so this holds at the origin too.
bool is_within_segment(const Step& step);

class Responder {
 public:
  Responder(Link& link, Buffers& buffers, Staging* gpu);

  // Throws for a request that no PE of this version would make.
  void receive(const Header& request, const Link::Arrival& arrival);

  // Lets the round's deliveries take effect, and holds the waiter until all have.
  void expect(RoundId round, Intakes::Dues dues, const Waiter& waiter);
  const Intakes& intakes() const { return intakes_; }

 private:
  bool is_early(const Header& request) const;
  std::optional<Link::Body> in_place(const Step& step) const;
  void answer(const Header& request, const char* body, std::size_t bytes);
  void run_batch(std::string_view steps, char* results, std::size_t result_bytes);
  void run(const Step& step, const char* data, char* result);
  bool is_last_part(const Header& request);
  void reply(Header request, Link::Body body, std::shared_ptr<void> owner);

  Link& link_;
  Buffers& buffers_;
  Copier copier_;
  Intakes intakes_;
  Followers followers_;
  Gpu::Buffer pinned_results_;  // A batch's, where the GPU can write them.
  std::map<std::pair<int, std::uint64_t>, unsigned> parts_done_;  // By sender and number.
};

}  // namespace anyshmem
