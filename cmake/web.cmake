# The WebAssembly modules of the npm package and the page. web/web.mk builds them.
set(web ${PROJECT_SOURCE_DIR}/src/backends/web)

target_compile_options(wgk_options INTERFACE -fwasm-exceptions -msimd128)
target_link_options(
  wgk_options INTERFACE -fwasm-exceptions -lembind -sEXPORT_ES6 -sDYNAMIC_EXECUTION=0
  -sSTACK_SIZE=1MB -sINITIAL_HEAP=1MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB)
set_target_properties(wgk_core wgk_tools PROPERTIES POSITION_INDEPENDENT_CODE OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

# Built for size, but for the loops that make, compute and compare every element.
set(CMAKE_CXX_FLAGS_RELEASE "-Oz -DNDEBUG")
file(GLOB hot_sources src/cases/data.cpp src/cases/expectation.cpp src/cases/random_values.cpp
     src/core/array.cpp src/core/dice.cpp src/core/dtype.cpp src/ops/product/reference.cpp)
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

# This halves the build's time.
set(headers algorithm array bit charconv cmath deque filesystem functional map memory mutex numeric
            optional set span string unordered_map variant vector fmt/core.h nlohmann/json.hpp)
list(TRANSFORM headers REPLACE ".+" "<\\0>")
target_precompile_headers(wgk_core PRIVATE ${headers})
target_precompile_headers(wgk_tools REUSE_FROM wgk_core)

add_library(wgk_web STATIC $<TARGET_OBJECTS:wgk_core> ${web}/host.cpp ${web}/web_backend.cpp
                           ${web}/adapters.cpp)
target_link_libraries(wgk_web PUBLIC wgk_options)
target_link_libraries(wgk_tools PUBLIC wgk_web)

# Only what a browser downloads is worth the long optimisation of a whole module.
set(for_node -O1 -sENVIRONMENT=node -sNODERAWFS -sEXPORTED_RUNTIME_METHODS=ENV)

function(wgk_module name folder)
  cmake_parse_arguments(PARSE_ARGV 2 the "" "" "SOURCES;LINK")
  add_executable(wgk_${name} ${the_SOURCES})
  target_link_libraries(wgk_${name} PRIVATE ${the_LINK})
  target_precompile_headers(wgk_${name} REUSE_FROM wgk_core)
  set_target_properties(wgk_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY
                                               ${PROJECT_SOURCE_DIR}/web/${folder})
endfunction()

wgk_module(cli dist/wasm SOURCES ${WGK_CLI_SOURCES} LINK wgk_tools ${for_node} -sEXIT_RUNTIME)
