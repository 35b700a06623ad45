// A host context that lasts as long as a scope.
#pragma once

#include "run.hpp"

namespace functional {

class HostContext {
 public:
  HostContext() { REQUIRE_SUCCESS(rocshmem_ctx_create(0, &handle_)); }
  HostContext(const HostContext&) = delete;
  HostContext& operator=(const HostContext&) = delete;
  ~HostContext() { rocshmem_ctx_destroy(handle_); }

  rocshmem_ctx_t get() const { return handle_; }

 private:
  rocshmem_ctx_t handle_{};
};

}  // namespace functional
