// A stream that lasts as long as a scope.
#pragma once

#include "kernel.hpp"

namespace functional {

class Stream {
 public:
  explicit Stream(bool is_default = false) {
    if (!is_default) check(hipStreamCreate(&handle_));
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    if (handle_ != nullptr) check(hipStreamDestroy(handle_));
  }

  hipStream_t get() const { return handle_; }
  void drain() const { check(hipStreamSynchronize(handle_)); }

 private:
  hipStream_t handle_ = nullptr;
};

}  // namespace functional
