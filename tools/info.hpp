// anyshmem info: what was built, and what is on this machine.
#pragma once

namespace anyshmem::tool {

// Returns non-zero if a setting is malformed.
int info();

}  // namespace anyshmem::tool
