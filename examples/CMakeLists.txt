list(REMOVE_ITEM CPU_FLAVOURS cpu32)
foreach(flavour IN LISTS CPU_FLAVOURS GPU_FLAVOURS)
  anyshmem_kernel_program(halo ${flavour} halo.cpp)
endforeach()
