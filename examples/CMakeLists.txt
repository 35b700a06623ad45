set(names first_put halo matmul_all_reduce moe random_access)
set(EXAMPLES ${names} PARENT_SCOPE)

set(CMAKE_INSTALL_RPATH $ORIGIN/../../../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Where an installation has them, for `anyshmem bench`.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/anyshmem)
file(CREATE_LINK ../../examples ${PROJECT_BINARY_DIR}/libexec/anyshmem/examples SYMBOLIC)

list(REMOVE_ITEM CPU_FLAVOURS cpu32)
foreach(flavour IN LISTS CPU_FLAVOURS GPU_FLAVOURS)
  add_custom_target(examples_${flavour})
  foreach(name IN LISTS names)
    anyshmem_kernel_program(${name} ${flavour} ${name}.cpp)
    add_dependencies(examples_${flavour} ${name}_${flavour})
    install(TARGETS ${name}_${flavour} DESTINATION libexec/anyshmem/examples)
  endforeach()
endforeach()
