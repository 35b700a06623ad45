// The public calls that start, stop and describe the job.
#include <atomic>
#include <cstring>
#include <mutex>
#include <rocshmem/rocshmem_SETUP.hpp>

#include "api.hpp"
#include "runtime.hpp"
#include "watch/threads.hpp"

namespace anyshmem {
namespace {

std::mutex life_mutex;
int init_depth = 0;
// Not an owner with a destructor: without finalize, threads and kernels may use it to the end.
std::atomic<Runtime*> current = nullptr;

template <class Join>
int init(Call call, Join join) {
  guarded(call, [&] {
    const std::scoped_lock lock(life_mutex);
    if (init_depth++ != 0) return;
    const OwnThreadsStart threads;
    const Member member = join();
    set_reporting_pe(member.pe);
    current = new Runtime(call, member);
  });
  return rocshmem::ROCSHMEM_SUCCESS;
}

// After the program's own destructors, any of which may yet finalize.
[[gnu::destructor]] void leave_without_finalize() {
  if (Runtime* unfinished = current) unfinished->leave();
}

}  // namespace

Runtime& runtime(const Call& call) {
  require_init(call);
  library::fill_late_files();
  return *current;
}

Runtime& running() { return *current; }

void init(Call call) { init(call, member_from_launcher); }

void finalize(Call call) {
  guarded(call, [&] {
    const std::scoped_lock lock(life_mutex);
    Runtime& ending = runtime(call);
    if (--init_depth != 0) return;
    ending.finalize(call);
    delete current.exchange(nullptr);
  });
}

void global_exit(Call call, int status) {
  end_job(status,
          status == 0 ? "" : concat(reporting_name(), " called ", call.name, "(", status, ")"));
}

}  // namespace anyshmem

namespace rocshmem {

using namespace anyshmem;

static_assert(sizeof(Ticket) <= sizeof(rocshmem_uniqueid_t));
static_assert(sizeof ROCSHMEM_VENDOR_STRING <= ROCSHMEM_MAX_NAME_LEN);

void rocshmem_init() { init({__func__}, member_from_launcher); }

int rocshmem_init_thread(int /*requested*/, int* provided) {
  if (provided != nullptr) *provided = ROCSHMEM_THREAD_MULTIPLE;
  return init({__func__}, member_from_launcher);
}

int rocshmem_init_attr(unsigned flags, rocshmem_init_attr_t* attr) {
  if (attr == nullptr) return ROCSHMEM_ERROR;
  if (flags == ROCSHMEM_INIT_WITH_UNIQUEID) {
    return init({__func__}, [&] {
      Member member{attr->rank, attr->nranks, {}, Machines::unknown};
      std::memcpy(&member.ticket, attr->uid.data(), sizeof member.ticket);
      return member;
    });
  }
  if (flags == ROCSHMEM_INIT_WITH_MPI_COMM) {
    // Before MPI_Init, a communicator can only stand for the launcher's job.
    return init({__func__}, [&] {
      const std::optional<Member> member = member_from_mpi(attr->mpi_comm);
      return member ? *member : member_from_launcher();
    });
  }
  return ROCSHMEM_ERROR;
}

int rocshmem_get_uniqueid(rocshmem_uniqueid_t* uid) {
  if (uid == nullptr) return ROCSHMEM_ERROR;
  const Ticket ticket =
      guarded({__func__}, [] { return Ticket(Ticket::make().add_own_addresses()); });
  *uid = {};
  std::memcpy(uid->data(), &ticket, sizeof ticket);
  return ROCSHMEM_SUCCESS;
}

int rocshmem_set_attr_uniqueid_args(int rank, int nranks, rocshmem_uniqueid_t* uid,
                                    rocshmem_init_attr_t* attr) {
  if (uid == nullptr || attr == nullptr) return ROCSHMEM_ERROR;
  *attr = {rank, nranks, *uid, nullptr};
  return ROCSHMEM_SUCCESS;
}

void rocshmem_finalize() { finalize({__func__}); }

void rocshmem_global_exit(int status) { global_exit({__func__}, status); }

void rocshmem_info_get_version(int* major, int* minor) {
  *major = ROCSHMEM_MAJOR_VERSION;
  *minor = ROCSHMEM_MINOR_VERSION;
}

void rocshmem_info_get_name(char* name) {
  std::memcpy(name, ROCSHMEM_VENDOR_STRING, sizeof ROCSHMEM_VENDOR_STRING);
}

void rocshmem_vendor_get_version_info(int* major, int* minor, int* patch) {
  *major = ROCSHMEM_VENDOR_MAJOR_VERSION;
  *minor = ROCSHMEM_VENDOR_MINOR_VERSION;
  *patch = ROCSHMEM_VENDOR_PATCH_VERSION;
}

BackendType rocshmem_query_backend_type() {
  require_init({__func__});
  return library::view.has_network ? BackendType::RO_BACKEND : BackendType::IPC_BACKEND;
}

void rocshmem_dump_stats() {
  const Call call{__func__};
  guarded(call, [&] { runtime(call).statistics().print(); });
}

void rocshmem_reset_stats() {
  const Call call{__func__};
  guarded(call, [&] { runtime(call).statistics().reset(); });
}

}  // namespace rocshmem
