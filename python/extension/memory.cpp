// The symmetric heap, and views of it.
#include <nanobind/ndarray.h>

#include <algorithm>
#include <cstring>
#include <rocshmem/rocshmem_COLL.hpp>
#include <rocshmem/rocshmem_MEM.hpp>
#include <unordered_set>

#include "binding.hpp"
#include "embedding.hpp"
#include "error.hpp"

namespace anyshmem::python {
namespace {

// What rocshmem_free may take. The library would end the job for anything else.
std::unordered_set<Address> plain_blocks;

Address require_block(const char* call, const void* block) {
  if (block != nullptr) return address_of(block);
  throw std::runtime_error(
      concat(call, " failed: the heap has no room, or the size or alignment is not valid"));
}

template <class... Parameters, class... Extras>
void define_allocator(nb::module_& module, const char* name, Pace pace,
                      void* (*allocate)(Parameters...), const Extras&... extras) {
  const auto call = [=](Parameters... arguments) {
    const void* block = (Entry(pace), allocate(arguments...));
    return *plain_blocks.insert(require_block(name, block)).first;
  };
  module.def(name, call, extras..., "Collective. Raises RuntimeError on every PE, or on none.");
}

void free_plain_block(Address block) {
  if (block != 0 && !plain_blocks.contains(block)) {
    throw std::invalid_argument(concat("rocshmem_free: ", pointer_to(block),
                                       " did not come from rocshmem_malloc, or was freed"));
  }
  (Entry(Pace::collective), rocshmem_free(pointer_to(block)));
  plain_blocks.erase(block);
}

Address allocate_zeros(std::size_t bytes, bool on_gpu) {
  const char* const call = "a symmetric allocation";
  if (on_gpu) return require_block(call, rocshmem_calloc(bytes, 1));
  void* const block = rocshmem_malloc_with_hints(bytes, ROCSHMEM_MALLOC_HOST);
  const Address address = require_block(call, block);
  std::memset(block, 0, bytes);
  rocshmem_sync_all();  // No peer writes to the block before it is clear.
  return address;
}

Address peer_address(const void* dest, int pe) {
  if (!is_pe(pe)) refuse({"rocshmem_ptr"}, {Misuse::unreachable, pe, address_of(dest), 1});
  return address_of(rocshmem_ptr(dest, pe));
}

using Bytes = nb::ndarray<nb::array_api, std::uint8_t>;

Bytes export_bytes(Address start, std::size_t bytes, bool on_gpu, nb::handle owner) {
  const Entry entry(Pace::prompt);
  const auto gpu = on_gpu ? embedding::device() : std::nullopt;
  const int device = !gpu          ? nb::device::cpu::value
                     : gpu->is_amd ? nb::device::rocm::value
                                   : nb::device::cuda::value;
  return {pointer_to(start),     {bytes}, owner, {}, nb::dtype<std::uint8_t>(), device,
          gpu ? gpu->ordinal : 0};
}

// Many times quicker than anything that NumPy offers to Python.
Address address_of_buffer(nb::handle object) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(object.ptr(), &buffer, PyBUF_STRIDES) != 0) nb::raise_python_error();
  const Address address = address_of(buffer.buf);
  PyBuffer_Release(&buffer);
  return address;
}

// NumPy's own way to empty an array, __setstate__, frees what the array's memoryviews point to.
void clear_extents(nb::handle array) {
  struct Array {  // The start of PyArrayObject, which is part of NumPy's binary interface.
    PyObject head;
    char* data;
    int rank;
    Py_ssize_t* extents;
  };
  if (!nb::isinstance(array, nb::module_::import_("numpy").attr("ndarray")))
    throw nb::type_error("expected a NumPy array");
  const auto* fields = reinterpret_cast<const Array*>(array.ptr());
  std::fill_n(fields->extents, fields->rank, 0);
}

}  // namespace

void define_memory(nb::module_& module) {
  define_allocator(module, ANYSHMEM_WITH_NAME(collective, rocshmem_malloc), "size"_a);
  define_allocator(module, ANYSHMEM_WITH_NAME(collective, rocshmem_malloc_with_hints), "size"_a,
                   "hints"_a);
  define_allocator(module, ANYSHMEM_WITH_NAME(collective, rocshmem_calloc), "count"_a, "size"_a);
  define_allocator(module, ANYSHMEM_WITH_NAME(collective, rocshmem_align), "alignment"_a, "size"_a);
  module.def("rocshmem_free", free_plain_block, "ptr"_a, "Collective.");
  module.attr("_after_finalize").attr("append")(nb::cpp_function([](nb::handle /*heaps*/) {
    plain_blocks.clear();
  }));

  define(module, "rocshmem_ptr", Pace::prompt, peer_address, "dest"_a, "pe"_a,
         "Where this PE can load and store `pe`'s copy of `dest`, or 0.");
  define(module, ANYSHMEM_WITH_NAME(prompt, rocshmem_buffer_register), "addr"_a, "length"_a);
  define(module, ANYSHMEM_WITH_NAME(prompt, rocshmem_buffer_unregister), "addr"_a);
  define(module, ANYSHMEM_WITH_NAME(prompt, rocshmem_buffer_unregister_all));

  define(module, "_allocate_zeros", Pace::collective, allocate_zeros, "bytes"_a, "on_gpu"_a);
  define(module, "_release", Pace::collective, rocshmem_free, "block"_a);
  module.def("_export", export_bytes, "start"_a, "bytes"_a, "on_gpu"_a, "owner"_a,
             nb::sig("def _export(start: int, bytes: int, on_gpu: bool, owner: object) -> "
                     "typing.Any"),
             "The bytes by DLPack, and on the host as a buffer too. They keep `owner` alive.");
  module.def("_address_of", address_of_buffer, "buffer"_a);
  module.def("_clear_extents", clear_extents, "array"_a);
}

}  // namespace anyshmem::python
