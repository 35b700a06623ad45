// A tensor and its coordinates, for the tests that only compile the tile calls.
#pragma once

#include <anyshmem/compiler.hpp>

struct Pair {
  int values[2];

  ANYSHMEM_HD int get(int dim) const { return values[dim]; }
};

struct Plane {
  using element_type = float;
  static constexpr int ndim = 2;

  float* data;
  Pair strides;

  ANYSHMEM_HD float* data_handle() const { return data; }
  ANYSHMEM_HD int stride(int dim) const { return strides.get(dim); }
};
