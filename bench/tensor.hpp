// What the tile calls need of a tensor and of its coordinates.
#pragma once

#include <hip/hip_runtime.h>

namespace bench {

template <int Rank>
struct Tuple {
  int values[Rank];

  __host__ __device__ int get(int dim) const { return values[dim]; }
};

template <int Rank>
struct Tensor {
  using element_type = float;
  static constexpr int ndim = Rank;

  float* data;
  Tuple<Rank> strides;

  __host__ __device__ float* data_handle() const { return data; }
  __host__ __device__ int stride(int dim) const { return strides.get(dim); }
};

}  // namespace bench
