// The bulk copy engine of NVIDIA GPUs, from compute capability 9.0.
#pragma once

#include <anyshmem/words.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {
namespace target {

ANYSHMEM_D bool is_shared(const void* address) { return __isShared(address) != 0; }

// True for one lane of the wave, all of which call it. The compiler then knows that the lane is
// alone.
ANYSHMEM_D bool elect_lane() {
  unsigned is_elected = 0;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
               : "=r"(is_elected));
  return is_elected != 0;
}

// One thread's use of it, on stages in shared memory. Each stage has a gate of 8 bytes, which
// counts the loads that have filled it. Addresses and sizes are multiples of 16. Lanes that do not
// drive may make the same calls, and only wait.
class BulkEngine {
 public:
  ANYSHMEM_D BulkEngine(bool drives, void* gates, void* stages, unsigned stage_bytes)
      : drives_(drives),
        gates_(__cvta_generic_to_shared(gates)),
        stages_(__cvta_generic_to_shared(stages)),
        stage_bytes_(stage_bytes) {}

  // clang-format off
  ANYSHMEM_D void open_gate(unsigned stage) const {
    if (!drives_) return;
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" :: "r"(gate(stage)) : "memory");
  }
  ANYSHMEM_D void close_gate(unsigned stage) const {
    if (!drives_) return;
    asm volatile("mbarrier.inval.shared.b64 [%0];" :: "r"(gate(stage)) : "memory");
  }

  ANYSHMEM_D void load(unsigned stage, const char* from, unsigned bytes) const {
    if (!drives_) return;
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                 :: "r"(data(stage)), "l"(from), "r"(bytes), "r"(gate(stage)) : "memory");
  }
  // `earlier` loads have filled the stage before this one.
  ANYSHMEM_D void await_load(unsigned stage, unsigned earlier) const {
    for (unsigned is_full = 0; is_full == 0;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(is_full) : "r"(gate(stage)), "r"(earlier % 2) : "memory");
    }
  }

  ANYSHMEM_D void store(char* to, unsigned stage, unsigned bytes) const {
    if (!drives_) return;
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;"
                 :: "l"(to), "r"(data(stage)), "r"(bytes) : "memory");
  }
  // After this, only the latest store may still be reading its stage.
  static ANYSHMEM_D void await_reads_but_last() { asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory"); }
  static ANYSHMEM_D void await_stores() { asm volatile("cp.async.bulk.wait_group 0;" ::: "memory"); }

  // Orders the engine's accesses with those of threads, both ways. Naming the two memories spares
  // a trip: the plain form also waits for the shared memory of a cluster's other blocks.
  static ANYSHMEM_D void fence() {
    asm volatile("fence.proxy.async.global; fence.proxy.async.shared::cta;" ::: "memory");
  }
  // clang-format on

 private:
  ANYSHMEM_D unsigned gate(unsigned stage) const { return gates_ + stage * 8; }
  ANYSHMEM_D unsigned data(unsigned stage) const { return stages_ + stage * stage_bytes_; }

  bool drives_;
  unsigned gates_;
  unsigned stages_;
  unsigned stage_bytes_;
};

}  // namespace target
}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
