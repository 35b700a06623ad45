// How a function of the library becomes one of Python's.
#pragma once

#include <nanobind/nanobind.h>

#include "../team_number.hpp"
#include "entry.hpp"

namespace anyshmem::python {

using namespace nb::literals;
using namespace rocshmem;

// Pointers, streams and modules are ints in Python.
using Address = std::uintptr_t;
using TeamNumber = std::int64_t;

inline void* pointer_to(Address address) { return reinterpret_cast<void*>(address); }

template <class T>
using InPython = std::conditional_t<std::is_pointer_v<T>, Address, T>;

template <class T>
T from_python(InPython<T> value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(value);
  } else {
    return value;
  }
}

// `function` runs within an Entry. `extras` are nanobind's: the parameters' names and the
// docstring.
template <class Result, class... Parameters, class... Extras>
void define(nb::module_& module, const char* name, Pace pace, Result (*function)(Parameters...),
            const Extras&... extras) {
  const auto call = [pace, function](InPython<Parameters>... arguments) {
    const Entry entry(pace);
    return function(from_python<Parameters>(arguments)...);
  };
  module.def(name, call, extras...);
}

// The same for a function whose first parameter is a team.
template <class Result, class... Parameters, class... Extras>
void define_on_team(nb::module_& module, const char* name, Pace pace,
                    Result (*function)(rocshmem_team_t, Parameters...), const Extras&... extras) {
  const auto call = [pace, function](TeamNumber team, InPython<Parameters>... arguments) {
    const Entry entry(pace);
    return function(team_of_number(team), from_python<Parameters>(arguments)...);
  };
  module.def(name, call, "team"_a, extras...);
}

#define ANYSHMEM_WITH_NAME(pace, function) #function, Pace::pace, function

// Raises ValueError unless the stream is null or the PE has a GPU.
void* checked_stream(Address stream);

void define_setup(nb::module_& module);
void define_memory(nb::module_& module);
void define_one_sided(nb::module_& module);
void define_collectives(nb::module_& module);
void define_streams(nb::module_& module);

}  // namespace anyshmem::python
