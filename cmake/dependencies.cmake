find_package(Python 3.9 REQUIRED COMPONENTS Interpreter)
set(WGK_DEPS ${PROJECT_SOURCE_DIR}/.deps CACHE PATH "Where fetched dependencies are kept")

# Puts the named dependencies under WGK_DEPS, unless they are there already.
function(wgk_fetch)
  execute_process(COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/fetch.py ${WGK_DEPS} ${ARGN}
                  RESULT_VARIABLE status ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${errors}")
  endif()
endfunction()

wgk_fetch(fmt json cli11 protozero)
