# OpenSHMEM's headers and commands, whose names every implementation shares.

# Installs `source` as `path`, unless the prefix has another implementation's file there.
function(install_if_free source path)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  string(CONFIGURE [[
    set(file "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/@path@")
    set(mark "")
    if(EXISTS "${file}")
      file(STRINGS "${file}" mark REGEX AnySHMEM LIMIT_COUNT 1)
    endif()
    if(NOT mark AND (EXISTS "${file}" OR IS_SYMLINK "${file}"))
      message(STATUS "Keeping another implementation's ${file}")
    else()
      file(INSTALL "@PROJECT_SOURCE_DIR@/@source@" DESTINATION "${CMAKE_INSTALL_PREFIX}/@folder@"
           RENAME "@name@" USE_SOURCE_PERMISSIONS)
    endif()]] code @ONLY)
  install(CODE "${code}")
endfunction()

foreach(header shmem.h shmemx.h pshmem.h mpp/shmem.h mpp/shmemx.h)
  install_if_free(include/anyshmem/openshmem/${header} include/${header})
endforeach()
foreach(name anyshmem-cc anyshmem-c++ oshcc oshc++ oshcxx oshCC)
  install_if_free(tools/oshcc bin/${name})
endforeach()
if(ANYSHMEM_TOOL)
  install_if_free(tools/oshrun bin/oshrun)
endif()
