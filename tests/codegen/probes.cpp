// One GPU cannot show a fence or a scope that is too weak, so check.sh reads the emitted code.
// PTX lines are for CUDA; AMD lines for every AMD GPU, and GFX942 for the one whose accesses show
// their scope. The checks of a kernel are matched in order.
#include <rocshmem/rocshmem.hpp>

using namespace rocshmem;

// clang-format off
extern "C" {

// PTX-LABEL: .entry put_fence_put_quiet_get
// PTX: st.relaxed.sys.global.b64
// PTX: fence.acq_rel.sys
// PTX: st.relaxed.sys.global.b32
// PTX: fence.sc.sys
// PTX: ld.relaxed.sys.global.u16
__global__ void put_fence_put_quiet_get(long* data, int* flag, short* reply, int pe) {
  rocshmem_long_p(data, 1, pe);
  rocshmem_fence();
  rocshmem_int_p(flag, 1, pe);
  rocshmem_quiet();
  *reply = rocshmem_short_g(reply, pe);
}

// PTX-LABEL: .entry atomics
// PTX-DAG: atom.relaxed.sys.global.cas.b32
// PTX-DAG: red.relaxed.sys.global.xor.b64
// GFX942-LABEL: {{^}}atomics:
// GFX942-DAG: global_atomic_cmpswap {{.*}} sc0 sc1
// GFX942-DAG: global_atomic_xor_x2 {{.*}} sc1
__global__ void atomics(int* word, unsigned long* bits, int pe) {
  rocshmem_ulong_atomic_xor(bits, rocshmem_int_atomic_compare_swap(word, 1, 2, pe), pe);
}

// PTX-LABEL: .entry wait
// PTX: ld.acquire.sys.b32
// GFX942-LABEL: {{^}}wait:
// GFX942: _load_dword {{.*}} sc0 sc1
// GFX942-NEXT: s_waitcnt vmcnt(0)
// GFX942-NEXT: buffer_inv sc0 sc1
__global__ void wait(int* flag) { rocshmem_int_wait_until(flag, ROCSHMEM_CMP_EQ, 1); }

// Another wave's quiet may follow, so the store is out before the program's own barrier.
// GFX942-LABEL: {{^}}put_value:
// GFX942: global_store_short {{.*}} sc0 sc1{{[[:space:]]+;;#ASMSTART[[:space:]]+}}s_waitcnt vmcnt(0)
__global__ void put_value(short* data, int pe) { rocshmem_short_p(data, 1, pe); }

// GFX942-LABEL: {{^}}get_value:
// GFX942: global_load_ushort {{.*}} sc0 sc1
__global__ void get_value(short* data, int pe) { *data = rocshmem_short_g(data, pe); }

// GFX942-LABEL: {{^}}fence:
// GFX942: buffer_wbl2 sc0 sc1
// GFX942: s_waitcnt vmcnt(0)
// GFX942: buffer_inv sc0 sc1
// GFX942: s_endpgm
__global__ void fence() { rocshmem_fence(); }

// On AMD an atomic releases.
// GFX942-LABEL: {{^}}direct_atomic:
// GFX942: buffer_wbl2 sc0 sc1
// GFX942: s_waitcnt vmcnt(0)
// GFX942: global_atomic_add {{.*}} sc1
__global__ void direct_atomic(unsigned* word) {
  anyshmem::target::post_atomic<anyshmem::AtomicOp::add>(word + threadIdx.x, 1U);
}

// Eight 16-byte loads are in flight before the first store.
// PTX-LABEL: .entry wave_get
// PTX: bar.warp.sync
// PTX-COUNT-8: ld.relaxed.sys.global.v2.b64
// PTX: bar.warp.sync
// AMD-LABEL: {{^}}wave_get:
// AMD-COUNT-8: global_load_dwordx4
__global__ void wave_get(char* dest, const char* source, size_t bytes, int pe) {
  rocshmem_getmem_wave(dest, source, bytes, pe);
}

// PTX-LABEL: .entry group_put_signal
// PTX: bar.sync
// PTX-COUNT-8: st.relaxed.sys.global.v2.b64
// PTX: bar.sync
// PTX: fence.acq_rel.sys
// PTX: red.relaxed.sys.global.add.u64
// AMD-LABEL: {{^}}group_put_signal:
// AMD: s_barrier
// AMD-COUNT-8: global_store_dwordx4
// AMD: s_waitcnt{{ vmcnt\(0\)|_vscnt null, 0}}
// AMD: s_barrier
// AMD: global_atomic_add_x2
__global__ void group_put_signal(char* dest, const char* source, size_t bytes, uint64_t* signal, int pe) {
  rocshmem_putmem_signal_wg(dest, source, bytes, signal, 1, ROCSHMEM_SIGNAL_ADD, pe);
}

// A barrier whose flags may be in host memory releases, sends them as stores, and acquires. A long
// wait's atomics are the ring's.
// PTX-LABEL: .entry near_barrier
// PTX: bar.sync
// PTX: fence.release.sys
// PTX-NOT: {{atom\.|red\.}}
// PTX: st.relaxed.sys.global.b64
// PTX: ld.acquire.sys.b64
// PTX: bar.sync
// GFX942-LABEL: {{^}}near_barrier:
// GFX942: s_barrier
// GFX942: buffer_wbl2 sc0 sc1
// GFX942-NOT: _atomic_
// GFX942: global_store_dwordx2 {{.*}} sc0 sc1
// GFX942: buffer_inv sc0 sc1
// GFX942: s_barrier
__global__ void near_barrier() {
  const anyshmem::Call call{"barrier"};
  const anyshmem::Team team = anyshmem::require_team(call, anyshmem::world());
  anyshmem::sync_by_stores(call, anyshmem::WorkGroup{}, team);
}

// One that adds to them loads nothing before its release.
// PTX-LABEL: .entry wave_in_step
// PTX-NOT: ld.relaxed
// PTX: fence.release.sys
// PTX: red.relaxed.sys.global.add.u64
// PTX: ld.acquire.sys.b64
// GFX942-LABEL: {{^}}wave_in_step:
__global__ void wave_in_step() {
  const anyshmem::Call call{"barrier"};
  anyshmem::meet_in_step(call, anyshmem::Wave{}, anyshmem::require_team(call, anyshmem::world()));
}

// A lone thread polls its peers' flags together, and then acquires.
// PTX-LABEL: .entry lone_wait
// PTX-COUNT-8: ld.relaxed.sys.global.b64
// PTX: fence.acquire.sys
// GFX942-LABEL: {{^}}lone_wait:
// GFX942-COUNT-8: global_load_dwordx2 {{.*}} sc0 sc1
// GFX942: buffer_inv sc0 sc1
__global__ void lone_wait(uint64_t passed) {
  const anyshmem::Call call{"barrier"};
  anyshmem::await_peers_alone(call, anyshmem::require_team(call, anyshmem::world()), passed);
}

// PTX-LABEL: .entry barrier
// GFX942-LABEL: {{^}}barrier:
__global__ void barrier() { rocshmem_barrier_all_wg(); }

// The engine's stores are complete and fenced before the call returns.
// PTX-LABEL: .entry bulk_put
// PTX: fence.proxy.async.global; fence.proxy.async.shared::cta
// PTX: cp.async.bulk.shared::cluster.global
// PTX-DAG: cp.async.bulk.global.shared::cta
// PTX-DAG: cp.async.bulk.wait_group 0;{{([[:space:]]|// [a-z ]*)+}}fence.proxy.async.global; fence.proxy.async.shared::cta
__global__ void bulk_put(char* dest, const char* source, size_t bytes, int pe) {
  __shared__ char lent[16384];
  rocshmem_putmem_bulk_wave(dest, source, bytes, pe, lent, sizeof lent);
}

__global__ void scalar(long* data, uint64_t* signal, int pe) {
  rocshmem_long_p(data, 1, pe);
  rocshmem_fence();
  rocshmem_uint64_atomic_set(signal, 1, pe);
  rocshmem_uint64_wait_until(signal, ROCSHMEM_CMP_EQ, 1);
}

// PTX-LABEL: .entry wave_put_signal_wait
// AMD-LABEL: {{^}}wave_put_signal_wait:
__global__ void wave_put_signal_wait(char* dest, const char* source, size_t bytes, uint64_t* signal, int pe) {
  rocshmem_putmem_signal_wave(dest, source, bytes, signal, 1, ROCSHMEM_SIGNAL_SET, pe);
  rocshmem_uint64_wait_until(signal, ROCSHMEM_CMP_EQ, 1);
}

}  // extern "C"
// clang-format on
