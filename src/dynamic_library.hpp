// GPU drivers, UCX, PMIx and MPI are loaded at run time, so that programs link nothing for them.
#pragma once

#include <dlfcn.h>

#include "error.hpp"

namespace anyshmem {

// The library stays loaded for the life of the process.
inline void* load_library(const char* file) {
  void* library = dlopen(file, RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) throw Error("cannot load ", dlerror());
  return library;
}

inline bool is_loaded(const char* file) { return dlopen(file, RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

template <class Pointer>
Pointer find_symbol(void* library, const char* name) {
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) throw Error("cannot find ", name, ": ", dlerror());
  return reinterpret_cast<Pointer>(symbol);
}

}  // namespace anyshmem

// Declares a member that holds `function` from `library`. Vendors' headers rename functions with
// macros, which the second step expands.
#define ANYSHMEM_IMPORT(function) ANYSHMEM_IMPORT_AS(decltype(&::function), function)
#define ANYSHMEM_IMPORT_AS(Pointer, function) \
  std::type_identity_t<Pointer> function = ::anyshmem::find_symbol<Pointer>(library, #function)
