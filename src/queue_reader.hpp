// The host's end of the queue out of kernels. One thread uses it at a time.
#pragma once

#include <anyshmem/mailbox.hpp>
#include <map>
#include <vector>

#include "net/network.hpp"

namespace anyshmem {

class QueueReader {
 public:
  // `network` may be null. Its steps are left for the caller to flush.
  QueueReader(Mailbox& mailbox, Network* network) : mailbox_(mailbox), network_(network) {}

  // Takes the requests that are ready, up to a lap of them. Returns whether there were any.
  bool serve();

 private:
  void serve(QueueSlot& slot, const Waiter& answer);
  void serve_atomic(QueueSlot& slot, const Waiter& answer);
  void serve_transfer(QueueSlot& slot, const Waiter& answer);
  void start_errand(QueueSlot& slot);

  Mailbox& mailbox_;
  Network* network_;
  std::uint32_t taken_ = 0;
  std::map<unsigned, std::vector<char>> uploads_;      // By the team's slot.
  std::map<unsigned, std::uint64_t> errands_started_;  // The same.
};

}  // namespace anyshmem
