# Puts Dawn, where it can be had, and wgpu-native beside the programs, which load one at run time.
# Sets WGK_LIBRARY_FILES, and WGK_LIBRARY_DEFINITIONS for the code that loads them.
option(WGK_DAWN "Bundle Dawn, which has tensor cores" ON)

function(wgk_bundle folder name definition)
  set(file ${CMAKE_SHARED_LIBRARY_PREFIX}wgk_${name}${CMAKE_SHARED_LIBRARY_SUFFIX})
  configure_file(${WGK_DEPS}/${folder}/library ${PROJECT_BINARY_DIR}/${file} COPYONLY)
  set(WGK_LIBRARY_FILES ${WGK_LIBRARY_FILES} ${PROJECT_BINARY_DIR}/${file} PARENT_SCOPE)
  set(WGK_LIBRARY_DEFINITIONS ${WGK_LIBRARY_DEFINITIONS} ${definition}="${file}" PARENT_SCOPE)
endfunction()

wgk_fetch(wgpu)
wgk_bundle(wgpu wgpu_native WGK_WGPU_NATIVE_FILE)
wgk_add_kept_licences(wgpu-native webgpu-headers)

set(status 1)
set(errors "WGK_DAWN is off")
if(WGK_DAWN)
  execute_process(COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/dawn.py ${WGK_DEPS}
                  RESULT_VARIABLE status ERROR_VARIABLE errors ERROR_STRIP_TRAILING_WHITESPACE)
endif()
if(status EQUAL 0)
  wgk_bundle(dawn dawn WGK_DAWN_FILE)
  wgk_add_licence(dawn.txt ${WGK_DEPS}/dawn/LICENSE)
  wgk_add_kept_licences(dawn-third-party)
else()
  message(NOTICE "${errors}\nwgk: going on without Dawn, and so without tensor cores")
  # The last line, as what a compiler's command line can hold.
  string(REGEX REPLACE "^.*\n" "" reason "${errors}")
  string(REGEX REPLACE "^wgk: |[^-A-Za-z0-9 _.,:=@]" "" reason "${reason}")
  list(APPEND WGK_LIBRARY_DEFINITIONS WGK_NO_DAWN_REASON="${reason}")
endif()
