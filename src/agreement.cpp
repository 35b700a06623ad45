#include "agreement.hpp"

#include <anyshmem/barrier.hpp>

#include "error.hpp"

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
  Note& mine = notes_[epoch % notes_.size()];
  mine = {epoch, intent};
  barrier(call, Thread{}, everyone);

  for (int pe = 0; pe < library::view.n_pes; ++pe) {
    const Note theirs = *reinterpret_cast<const Note*>(locate(&mine, sizeof mine, pe).address);
    if (theirs.epoch != epoch || theirs.intent != intent) {
      throw Error("this PE ", describe(intent), ", but PE ", pe, " ",
                  theirs.epoch == epoch ? describe(theirs.intent) : "is in a barrier");
    }
  }
}

}  // namespace anyshmem
