# With CMAKE_UNITY_BUILD, which `make` sets, each folder of `target` compiles as one file, which is
# much quicker. So a private name must be unique in its folder, but for the operator families:
# each has its own namespace, and the n-th files of all families compile together.
function(wgk_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    if(folder MATCHES "/src/ops/[^/]+$")
      list(APPEND seen_in_${group} ${source})
      list(LENGTH seen_in_${group} place)
      set(group families_${place})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
