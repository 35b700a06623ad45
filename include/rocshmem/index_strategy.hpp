// Ways for a grid's threads to share out `n` elements:
//
//   for (size_t i = strategy.start(); i < strategy.end(); i = strategy.next(i))
//
// rocshmem.hpp leaves this header out, since its names have no prefix.
#pragma once

#include <anyshmem/group.hpp>

#if ANYSHMEM_HAS_KERNELS

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

// Flat numbers, in which x varies fastest.
class Identity {
 public:
  ANYSHMEM_D std::size_t local_thread_id() const { return anyshmem::WorkGroup{}.rank(); }
  ANYSHMEM_D std::size_t block_size() const { return anyshmem::WorkGroup{}.size(); }
  ANYSHMEM_D std::size_t block_id() const { return anyshmem::block_rank(); }
  ANYSHMEM_D std::size_t grid_size() const {
    return std::size_t{gridDim.x} * gridDim.y * gridDim.z;
  }
  ANYSHMEM_D std::size_t global_thread_id() const {
    return block_id() * block_size() + local_thread_id();
  }
};

enum class IndexStrategyEnum { TCBA, TDBD, TDBC, TDBP, MP, MB, MD, UNSET };

// A choice that is a constant costs nothing. UNSET visits no element.
class IndexStrategy {
 public:
  IndexStrategy() = default;
  ANYSHMEM_D explicit IndexStrategy(IndexStrategyEnum choice, std::size_t n = 0) : end_(n) {
    const Identity id;
    switch (choice) {
      case IndexStrategyEnum::TDBD:
      case IndexStrategyEnum::MP:
        start_ = id.global_thread_id();
        step_ = id.grid_size() * id.block_size();
        break;
      case IndexStrategyEnum::TDBC: {
        const std::size_t share = n / id.grid_size();
        const std::size_t longer = n % id.grid_size();  // This many blocks get one more.
        const std::size_t first = id.block_id() * share + anyshmem::lesser(id.block_id(), longer);
        start_ = first + id.local_thread_id();
        end_ = first + share + (id.block_id() < longer ? 1 : 0);
        step_ = id.block_size();
        break;
      }
      case IndexStrategyEnum::TDBP:
        start_ = id.local_thread_id();
        step_ = id.block_size();
        break;
      case IndexStrategyEnum::MB:
        start_ = id.block_id();
        break;
      case IndexStrategyEnum::UNSET:
        end_ = 0;
        break;
      case IndexStrategyEnum::TCBA:
      case IndexStrategyEnum::MD:
        break;
    }
  }

  ANYSHMEM_D std::size_t start() const { return start_; }
  ANYSHMEM_D std::size_t end() const { return end_; }
  ANYSHMEM_D std::size_t next(std::size_t index) const { return index + step_; }

 private:
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t step_ = 1;
};

template <IndexStrategyEnum Choice>
class FixedIndexStrategy : public IndexStrategy {
 public:
  ANYSHMEM_D explicit FixedIndexStrategy(std::size_t n = 0) : IndexStrategy(Choice, n) {}
};

// The calling thread visits them all.
using Thread_Contiguous_Block_Agnostic = FixedIndexStrategy<IndexStrategyEnum::TCBA>;
// The grid's threads take turns.
using Thread_Discontiguous_Block_Discontiguous = FixedIndexStrategy<IndexStrategyEnum::TDBD>;
// Each block has one run, in which its threads take turns.
using Thread_Discontiguous_Block_Contiguous = FixedIndexStrategy<IndexStrategyEnum::TDBC>;
// Each block visits them all.
using Thread_Discontiguous_Block_Private = FixedIndexStrategy<IndexStrategyEnum::TDBP>;

// Only start(): the row of a matrix that has one for each thread, each block, or the device.
using Matrix_Private = FixedIndexStrategy<IndexStrategyEnum::MP>;
using Matrix_Block = FixedIndexStrategy<IndexStrategyEnum::MB>;
using Matrix_Device = FixedIndexStrategy<IndexStrategyEnum::MD>;

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#endif
