# Sources are found by folder, so that a new operator needs no edit here.
file(GLOB_RECURSE WGK_CORE_SOURCES CONFIGURE_DEPENDS src/*.cpp)
list(FILTER WGK_CORE_SOURCES EXCLUDE REGEX "/src/(backends/web|(api|backends)/native)/")
file(GLOB WGK_TOOL_SOURCES CONFIGURE_DEPENDS tools/*/*.cpp)
file(GLOB WGK_CLI_SOURCES CONFIGURE_DEPENDS tools/cli/*.cpp)
list(REMOVE_ITEM WGK_TOOL_SOURCES ${WGK_CLI_SOURCES})

set(generated ${PROJECT_BINARY_DIR}/generated)

file(GLOB families CONFIGURE_DEPENDS src/ops/*/ops.cpp)
list(TRANSFORM families REPLACE ".*/([^/]+)/ops.cpp$" "\\1")
list(TRANSFORM families REPLACE ".+" "namespace \\0 { std::vector<Op> ops()$ }" OUTPUT_VARIABLE declarations)
list(JOIN declarations "\n" declarations)
string(REPLACE "$" ";" declarations "${declarations}")
list(JOIN families "::ops(), " calls)
file(CONFIGURE OUTPUT ${generated}/families.cpp CONTENT [[
#include "core/op.h"
namespace wgk {
@declarations@
std::vector<std::vector<Op>> op_families() { return {@calls@::ops()}; }
}
]] @ONLY)

file(GLOB_RECURSE shaders CONFIGURE_DEPENDS src/*.wgsl tools/*.wgsl)
add_custom_command(
  OUTPUT ${generated}/shaders.cpp
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${generated}/shaders.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_shaders.cmake
  DEPENDS ${shaders} cmake/embed_shaders.cmake
  VERBATIM)

list(APPEND WGK_CORE_SOURCES ${generated}/families.cpp ${generated}/shaders.cpp)
