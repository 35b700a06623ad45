#include "agreement.hpp"

#include <anyshmem/barrier.hpp>

#include "error.hpp"
#include "peers_state.hpp"

namespace anyshmem {
namespace {

std::string describe(const Intent& intent) {
  const char* heap = intent.segment == kGpuHeap ? "the GPU heap" : "the host heap";
  switch (intent.kind) {
    case Intent::allocate:
      return concat("allocates ", intent.amount, intent.zeroed != 0 ? " zeroed" : "",
                    " bytes aligned to ", intent.detail, " from ", heap);
    case Intent::reallocate:
      return concat("resizes the block at offset ", intent.amount, " of ", heap, " to ",
                    intent.detail, " bytes");
    case Intent::register_buffer:
      return concat("registers ", intent.amount, " bytes");
    case Intent::unregister_buffer:
      return intent.amount == SIZE_MAX ? "unregisters what is not registered"
                                       : concat("unregisters the buffer at offset ", intent.amount);
    case Intent::release:
      return concat("frees the block at offset ", intent.amount, " of ", heap);
    case Intent::release_null:
      return "frees null";
    case Intent::finalize:
      break;
  }
  return "finalizes";
}

}  // namespace

void Agreement::meet(Call call, Intent intent) {
  const Team everyone(world());
  const std::uint64_t epoch = everyone.entered()[0] + 1;
  Note& mine = notes_[meetings_++ % notes_.size()];
  mine = {epoch, intent};
  // The near PEs' are read in place. Machines form a chain, so any two PEs that differ have a link
  // between them that does. The note goes ahead, since a PE may exit once it is through the
  // barrier.
  const HostView& view = library::view;
  Note& next_machines = from_next_machine_[&mine - notes_.data()];
  if (view.my_pe == view.first_near && view.my_pe != 0) {
    library::put_far(call,
                     {far_address(kHostHeap, &next_machines, view.my_pe - 1),
                      reinterpret_cast<const char*>(&mine), sizeof mine},
                     Done::on_return);
  }
  barrier(call, Thread{}, everyone);

  const int after_near = view.first_near + view.n_near;
  const bool checks_next = view.my_pe + 1 == after_near && after_near < view.n_pes;
  for (int pe = view.first_near; pe < after_near + (checks_next ? 1 : 0); ++pe) {
    const Note theirs = pe == after_near ? next_machines : peers_copy(call, mine, pe);
    if (theirs.epoch != epoch || theirs.intent != intent) {
      throw Error("this PE ", describe(intent), ", but PE ", pe, " ",
                  theirs.epoch == epoch ? describe(theirs.intent) : "is in a barrier");
    }
  }
}

}  // namespace anyshmem
