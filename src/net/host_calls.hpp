// The host's operations on far PEs that inline code has no use for. library.hpp has the rest.
#pragma once

#include <anyshmem/request.hpp>

namespace anyshmem {

// A small put shares its message with the signal. Both remote addresses are far ones.
void put_and_signal_far(Call call, const FarTransfer& transfer, Done done, AtomicRequest signal);

}  // namespace anyshmem
