# With CMAKE_UNITY_BUILD, which `make` sets, each folder of `target` compiles as one file, which is
# much quicker. So a private name must be unique in its folder, but for the operator families:
# each has its own namespace, and the n-th files of all families compile together.
function(wgk_compile_by_folder target)
  # Every unit pays seconds for the standard library's templates. So these folders join another,
  set(unit_of_tuning io)
  set(unit_of_fuzz cases)
  set(unit_of_timing cases)
  set(unit_of_tuner cases)
  # and these join the files at places that few families reach. `api` and `runtime` stay alone, since
  # the thread tests replace them with their own builds.
  set(joiners lib ops shader io generate rewrite graph onnx)
  set(places 7 8 10 11 13 14 15 16)
  foreach(name place IN ZIP_LISTS joiners places)
    set(place_of_${name} ${place})
  endforeach()

  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    if(DEFINED unit_of_${group})
      set(group ${unit_of_${group}})
    endif()
    if(folder MATCHES "/src/ops/[^/]+$")
      list(APPEND seen_in_${group} ${source})
      list(LENGTH seen_in_${group} place)
      set(group families_${place})
    elseif(DEFINED place_of_${group})
      set(group families_${place_of_${group}})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
