# Makes a fetched library compile in a fraction of the time: unoptimised, and as one file.
function(build_quickly)
  set(src ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(anyshmem_objects PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  set_source_files_properties(${src}/host_reduction.cpp DIRECTORY ${src} PROPERTIES COMPILE_OPTIONS -O0)
endfunction()

cmake_language(DEFER CALL build_quickly)
