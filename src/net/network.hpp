// The origin's end of the network: bytes, atomics and their order. One thread uses it at a time.
//
// A *flow* is what one context has for one PE. It has one request in flight, and steps that come
// meanwhile gather in the next. That keeps them in order on any transport, so a fence costs
// nothing; it batches with no timer; and neither end keeps anything for a flow that is idle.
//
// A signal would then wait a round trip behind its data. So an urgent batch may follow a flow's
// first batch, or a large put, at once; the target keeps those two in order.
#pragma once

#include <chrono>
#include <list>
#include <map>
#include <set>

#include "net/request.hpp"
#include "net/responder.hpp"

namespace anyshmem {

// The library's own contexts, which kEveryContext leaves out. There is one for each team's slot.
constexpr std::uint64_t library_context(unsigned number) { return ~std::uint64_t{number}; }
inline constexpr std::uint64_t kFirstLibraryContext = library_context(2 * kMaxTeamSlots);

// Calls `use` with the members on each machine that has any, in order.
template <class Use>
void for_each_machine(const std::vector<Machine>& machines, Members members, Use use) {
  for (int rank = 0; rank < members.size;) {
    const int first = members.pe(rank);
    const Machine& machine = machine_of(machines, first);
    const int last = members.stride < 0 ? machine.first : machine.end() - 1;
    const int most = (last - first) / members.stride + 1;
    const Members part{first, members.stride, std::min(most, members.size - rank)};
    use(part);
    rank += part.size;
  }
}

// Which of a machine's members takes in a put that is meant for them all. Senders choose different
// ones, which shares out the work.
inline int relay_for(int sender, Members machine) { return machine.pe(sender % machine.size); }

class Network {
 public:
  // Collective. `gpu` may be null.
  Network(const Mesh& mesh, Staging* gpu, std::chrono::milliseconds timeout);

  // A put this small has read its source on return, and holds no waiter.
  static bool is_small(const FarTransfer& transfer) {
    return transfer.run * transfer.rows.count <= kMostInStep;
  }

  // These gather steps, and `flush` sends them. `on_gpu` and the waiter are about the local end.
  void put(std::uint64_t context, const FarTransfer& transfer, bool on_gpu, const Waiter& waiter,
           std::uint64_t burst = 0);
  void get(std::uint64_t context, const FarTransfer& transfer, bool on_gpu, const Waiter& waiter);
  // Has the machine of `members` combine their copies of a range, as if it were got from the first.
  void combine(std::uint64_t context, const FarTransfer& transfer, Members members,
               ReductionId reduction, const Waiter& waiter);
  // `old` has the size of the atomic's word, or is null.
  void atomic(std::uint64_t context, const AtomicRequest& request, void* old, bool on_gpu,
              const Waiter& waiter);
  // Holds the waiter until what the context has been given so far is complete.
  void quiet(std::uint64_t context, const Waiter& waiter);
  void flush();

  // These two go at once, in no order with anything else. Their receiver is waiting for them, or
  // will be, so they save both ends the reply.
  void send_flag(const void* far, std::uint32_t value);
  // A put of up to kMostInBody. It holds the waiter until its source is free.
  void deliver(RoundId round, const FarTransfer& transfer, bool on_gpu, const Waiter& waiter);
  // Asks each PE that has been sent either since the last call for a reply, to learn that it is
  // there.
  void follow_up();

  // Now and then while small steps come faster than they go.
  bool wants_a_turn() const { return steps_since_send_ % 256 == 16; }
  // Callers should hold back while it is.
  bool is_full() const { return gathered_bytes_ > kMostGathered; }
  // Whether every request has had its reply, or cannot have one, and every reply has gone.
  bool is_drained() const;

  // Returns whether anything happened.
  bool progress();
  // Throws for a PE that is lost or does not answer. `elapsed` is the time since the last call.
  void check_peers(std::chrono::nanoseconds elapsed);

  Link& link() { return *link_; }
  Responder& responder() { return responder_; }

 private:
  static constexpr std::size_t kMostGathered = 16 * kMiB;

  // Since the first check that saw it sent.
  using Waited = std::optional<std::chrono::nanoseconds>;

  struct Key {
    std::uint64_t context;
    int pe;

    auto operator<=>(const Key&) const = default;
  };
  struct Flow {
    std::list<std::shared_ptr<Request>> requests;
    unsigned sent = 0;  // The first one or two of them.
    bool has_had_reply = false;
    Waited waited;
    bool was_lost = false;  // At the last check.
  };

  // One that the link did not take at once. It has no flow to be timed by.
  struct Delivery {
    int pe;
    std::weak_ptr<void> under_way;
    Waited waited{};
  };

  template <class Use>
  void for_each_receiver(const FarTransfer& put, Use use) const;
  void add_rows(Key key, Step step, std::size_t run, LocalRows local, const Waiter& waiter,
                std::uint64_t burst);
  Request& append(Key key, std::shared_ptr<Request> request);
  char* add_small(Key key, const Step& step, LocalRows local, const Waiter& waiter,
                  std::uint64_t burst);
  static bool can_follow(const Flow& flow);
  void send_next(Key key, Flow& flow);
  void send_rows(int pe, const Header& header, LocalRows source,
                 const std::shared_ptr<void>& owner);
  void send_put(int pe, Header header, Link::Body data, const std::shared_ptr<void>& owner);
  void receive(const Link::Arrival& arrival);
  void receive_reply(const Header& header, const Link::Arrival& arrival);
  Request& request_for(Key key, std::uint64_t number, std::size_t reply_bytes);
  void land(const Request& request, const char* reply);
  void retire(Key key, Request& request);
  bool is_direct(LocalRows local, std::size_t rows) const;

  const Mesh& mesh_;
  std::chrono::milliseconds timeout_;
  Gpu* gpu_;
  Buffers buffers_;
  Copier copier_;
  std::unique_ptr<Link> link_;
  Responder responder_;
  std::map<Key, Flow> flows_;                // Only those with requests.
  std::vector<Key> unsent_;                  // Those that may have something to send.
  std::vector<std::uint64_t> last_numbers_;  // By PE.
  std::list<Delivery> deliveries_;
  std::set<int> unanswered_;
  std::size_t gathered_bytes_ = 0;
  std::size_t steps_since_send_ = 0;
};

}  // namespace anyshmem
