// Puts and gets that may use the GPU's bulk copy engine, and the `shared_bytes` of shared memory at
// `shared`, which the caller lends until they return. Every name has a `ctx_` twin.
#pragma once

#include <anyshmem/bulk.hpp>
#include <anyshmem/names.hpp>

#if ANYSHMEM_HAS_KERNELS

#define ANYSHMEM_BULK(Group, name, direction)                                                \
  ANYSHMEM_DEFINE(NAMED, D, void, name,                                                      \
                  (void* dest, const void* source, std::size_t nelems, int pe, void* shared, \
                   std::size_t shared_bytes),                                                \
                  transfer<anyshmem::Direction::direction>(                                  \
                      call, anyshmem::Group{}, dest, source, nelems, pe,                     \
                      anyshmem::Done::on_return, anyshmem::Loan(call, shared, shared_bytes)))
#define ANYSHMEM_BULK_PAIR(Group, scope)        \
  ANYSHMEM_BULK(Group, putmem_bulk##scope, put) \
  ANYSHMEM_BULK(Group, getmem_bulk##scope, get)

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_BULK_PAIR(Thread, )
ANYSHMEM_BULK_PAIR(Wave, _wave)
ANYSHMEM_BULK_PAIR(WorkGroup, _wg)

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_BULK_PAIR
#undef ANYSHMEM_BULK
#endif
