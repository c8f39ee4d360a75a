# The files of the wheel that are built. scikit-build-core adds those in python/wgk.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS binding.cpp guest.cpp)
set_target_properties(_core PROPERTIES UNITY_BUILD OFF)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(_core PRIVATE wgk_static)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Other modules in the process bring their own fmt.
  target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
endif()

set(functions ${CMAKE_CURRENT_BINARY_DIR}/_functions.py)
add_custom_command(
  OUTPUT ${functions}
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/write_functions.py $<TARGET_FILE_DIR:_core> ${functions}
  DEPENDS _core write_functions.py
  VERBATIM)
add_custom_target(wgk_python ALL DEPENDS ${functions} wgk_cli)

# The module and the command both find the WebGPU library beside themselves.
install(TARGETS _core wgk_cli DESTINATION wgk COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${functions} ${WGK_LIBRARY_FILES} DESTINATION wgk COMPONENT python EXCLUDE_FROM_ALL)

wgk_add_kept_licences(nanobind robin-map)
install(DIRECTORY ${WGK_LICENCES} DESTINATION wgk COMPONENT python EXCLUDE_FROM_ALL)
