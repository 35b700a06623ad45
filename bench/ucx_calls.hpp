// Bare UCX under the names that the harness calls: its own puts, gets and atomics, with nothing
// around them. MPI only starts it. Both sides poll, since over TCP nothing moves otherwise.
#pragma once

#include <ucp/api/ucp.h>

#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "mpi_calls.hpp"

namespace bench::ucx {

using mpi::global_exit;
using mpi::my_pe;
using mpi::n_pes;

inline constexpr std::size_t kHeapBytes = 32 << 20;

struct Peer {
  ucp_ep_h endpoint;
  ucp_rkey_h key;
  std::uintptr_t heap;
};

inline ucp_worker_h worker;
inline std::vector<Peer> peers;
inline char* unused_heap;

inline void check(ucs_status_t status) {
  if (status != UCS_OK) global_exit(1);
}

inline void wait(ucs_status_ptr_t request) {
  if (!UCS_PTR_IS_PTR(request)) return check(UCS_PTR_STATUS(request));
  while (ucp_request_check_status(request) == UCS_INPROGRESS) ucp_worker_progress(worker);
  ucp_request_free(request);
}

inline void init() {
  mpi::init();
  ucp_params_t features{};
  features.field_mask = UCP_PARAM_FIELD_FEATURES;
  features.features = UCP_FEATURE_RMA | UCP_FEATURE_AMO64;
  ucp_context_h context = nullptr;
  check(ucp_init(&features, nullptr, &context));
  const ucp_worker_params_t single_thread{};
  check(ucp_worker_create(context, &single_thread, &worker));

  ucp_mem_map_params_t heap{};
  heap.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH;
  heap.address = unused_heap = static_cast<char*>(mpi::malloc(kHeapBytes));
  heap.length = kHeapBytes;
  ucp_mem_h memory = nullptr;
  check(ucp_mem_map(context, &heap, &memory));

  struct Card {
    std::array<char, 2048> address;
    std::array<char, 512> key;
    void* heap;
  } mine{{}, {}, heap.address};
  ucp_address_t* address = nullptr;
  void* key = nullptr;
  std::size_t address_bytes = 0;
  std::size_t key_bytes = 0;
  check(ucp_worker_get_address(worker, &address, &address_bytes));
  check(ucp_rkey_pack(context, memory, &key, &key_bytes));
  if (address_bytes > mine.address.size() || key_bytes > mine.key.size()) global_exit(1);
  std::memcpy(mine.address.data(), address, address_bytes);
  std::memcpy(mine.key.data(), key, key_bytes);
  std::vector<Card> cards(n_pes());
  MPI_Allgather(&mine, sizeof mine, MPI_BYTE, cards.data(), sizeof mine, MPI_BYTE, MPI_COMM_WORLD);

  for (const Card& card : cards) {
    Peer& peer =
        peers.emplace_back(Peer{nullptr, nullptr, reinterpret_cast<std::uintptr_t>(card.heap)});
    ucp_ep_params_t remote{};
    remote.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS;
    remote.address = reinterpret_cast<const ucp_address_t*>(card.address.data());
    check(ucp_ep_create(worker, &remote, &peer.endpoint));
    check(ucp_ep_rkey_unpack(peer.endpoint, card.key.data(), &peer.key));
  }
}

inline void* malloc(std::size_t bytes) {
  return std::exchange(unused_heap, unused_heap + (bytes + 127) / 128 * 128);
}

inline std::uintptr_t on(int pe, const void* mine) {
  return reinterpret_cast<std::uintptr_t>(mine) - peers[my_pe()].heap + peers[pe].heap;
}

inline constexpr ucp_request_param_t kPlain{};

inline void quiet() { wait(ucp_worker_flush_nbx(worker, &kPlain)); }

inline void barrier_all() {
  quiet();
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
    for (int i = 0; i < 100; ++i) ucp_worker_progress(worker);
  }
}

inline void finalize() {
  barrier_all();
  mpi::finalize();
}

inline void putmem(void* dest, const void* source, std::size_t bytes, int pe) {
  wait(ucp_put_nbx(peers[pe].endpoint, source, bytes, on(pe, dest), peers[pe].key, &kPlain));
}

inline void getmem(void* dest, const void* source, std::size_t bytes, int pe) {
  wait(ucp_get_nbx(peers[pe].endpoint, dest, bytes, on(pe, source), peers[pe].key, &kPlain));
}

inline void long_p(long* dest, long value, int pe) { putmem(dest, &value, sizeof value, pe); }

inline void long_atomic_add(long* dest, long value, int pe, long* old = nullptr) {
  ucp_request_param_t how{};
  how.op_attr_mask =
      UCP_OP_ATTR_FIELD_DATATYPE | (old == nullptr ? 0 : UCP_OP_ATTR_FIELD_REPLY_BUFFER);
  how.datatype = ucp_dt_make_contig(sizeof value);
  how.reply_buffer = old;
  wait(ucp_atomic_op_nbx(peers[pe].endpoint, UCP_ATOMIC_OP_ADD, &value, 1, on(pe, dest),
                         peers[pe].key, &how));
}

inline long long_atomic_fetch_add(long* dest, long value, int pe) {
  long old = 0;
  long_atomic_add(dest, value, pe, &old);
  return old;
}

enum Comparison { CMP_EQ };

inline void long_wait_until(const volatile long* word, Comparison /*equal*/, long value) {
  while (*word != value) ucp_worker_progress(worker);
}

}  // namespace bench::ucx
