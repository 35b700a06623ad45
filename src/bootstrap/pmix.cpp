#include "bootstrap/member.hpp"
#include "error.hpp"

#if ANYSHMEM_WITH_PMIX

#include <pmix.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "dynamic_library.hpp"

namespace anyshmem {
namespace {

struct Pmix {
  void* library = load_library("libpmix.so.2");
  ANYSHMEM_IMPORT(PMIx_Init);
  ANYSHMEM_IMPORT(PMIx_Finalize);
  ANYSHMEM_IMPORT(PMIx_Put);
  ANYSHMEM_IMPORT(PMIx_Commit);
  ANYSHMEM_IMPORT(PMIx_Fence);
  ANYSHMEM_IMPORT(PMIx_Get);
  ANYSHMEM_IMPORT(PMIx_Error_string);

  void check(pmix_status_t status, const char* what) const {
    if (status != PMIX_SUCCESS) throw Error(what, " failed: ", PMIx_Error_string(status));
  }

  auto get(pmix_proc_t owner, pmix_rank_t rank, const char* key, pmix_data_type_t type) const {
    owner.rank = rank;
    pmix_value_t* found = nullptr;
    check(PMIx_Get(&owner, key, nullptr, 0, &found), "PMIx_Get");
    std::unique_ptr<pmix_value_t, decltype(&std::free)> value(found, std::free);
    if (value->type != type) throw Error("PMIx gave ", key, " with an unexpected type");
    return value;
  }
};

const Pmix& pmix() {
  static const Pmix instance;
  return instance;
}

// The process that is connected. A forked child must leave the connection alone.
std::atomic<pid_t> client = 0;

Member connect() {
  constexpr const char* kTicketKey = "anyshmem.ticket";
  pmix_proc_t me{};
  pmix().check(pmix().PMIx_Init(&me, nullptr, 0), "PMIx_Init");
  client = getpid();
  if (std::atexit(leave_pmix) != 0) throw Error("atexit failed");

  const auto count = [&](const char* key) {
    return static_cast<int>(pmix().get(me, PMIX_RANK_WILDCARD, key, PMIX_UINT32)->data.uint32);
  };
  const int size = count(PMIX_JOB_SIZE);
  const Machines machines = count(PMIX_LOCAL_SIZE) == size ? Machines::one : Machines::several;
  std::string text = Ticket::make().add_own_addresses().to_text();
  if (me.rank == 0) {
    pmix_value_t value{};
    value.type = PMIX_STRING;
    value.data.string = text.data();
    pmix().check(pmix().PMIx_Put(PMIX_GLOBAL, kTicketKey, &value), "PMIx_Put");
  }
  pmix().check(pmix().PMIx_Commit(), "PMIx_Commit");
  pmix().check(pmix().PMIx_Fence(nullptr, 0, nullptr, 0), "PMIx_Fence");
  if (me.rank != 0) {
    const auto value = pmix().get(me, 0, kTicketKey, PMIX_STRING);
    text = value->data.string;
    std::free(value->data.string);
  }
  return {static_cast<int>(me.rank), size, Ticket::from_text(text), machines};
}

}  // namespace

// The connection lasts until exit, since the program may use MPI or init again.
Member member_from_pmix() {
  static const Member member = connect();
  return member;
}

void leave_pmix() {
  if (client.exchange(0) == getpid()) pmix().PMIx_Finalize(nullptr, 0);
}

}  // namespace anyshmem

#else

namespace anyshmem {

Member member_from_pmix() {
  throw Error(
      "the launcher uses PMIx, and this build lacks it; use anyshmem run, or rebuild with PMIx's "
      "headers");
}

void leave_pmix() {}

}  // namespace anyshmem

#endif
