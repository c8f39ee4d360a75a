# The WebAssembly modules of the npm package and the page. web/web.mk builds them.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
set_target_properties(wgk_core wgk_tools PROPERTIES POSITION_INDEPENDENT_CODE OFF)

target_compile_options(wgk_options INTERFACE -fwasm-exceptions -mexception-handling -msimd128 -fno-rtti
                                             -fno-c++-static-destructors -fno-threadsafe-statics)
# The separator keeps fmt from bringing in the standard locales.
target_compile_definitions(
  wgk_options INTERFACE FMT_STATIC_THOUSANDS_SEPARATOR=0 FMT_USE_LONG_DOUBLE=0 FMT_USE_FLOAT128=0
                        EMSCRIPTEN_HAS_UNBOUND_TYPE_NAMES=0)
# Above -O1, linking needs a newer Binaryen than conda-forge pairs with Emscripten.
target_link_options(
  wgk_options INTERFACE -O1 -Wl,--compress-relocations,--strip-debug -fwasm-exceptions -fno-rtti -lembind
  -sEXPORT_ES6 -sDYNAMIC_EXECUTION=0 -sTEXTDECODER=2 -sSTACK_SIZE=1MB -sINITIAL_HEAP=1MB
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB)
set(for_node -sENVIRONMENT=node -sNODERAWFS -sEXPORTED_RUNTIME_METHODS=ENV)
set(for_browsers -sENVIRONMENT=web,worker -sFILESYSTEM=0)

# Built for size, but for the path of a repeated call and the loops over every element of a case.
set(CMAKE_CXX_FLAGS_RELEASE "-Oz -DNDEBUG")
set(hot runtime/buffer_pool runtime/engine runtime/gpu_engine runtime/plan_cache runtime/recorder
        core/call core/array core/dtype ops/matmul/reference)
list(TRANSFORM hot REPLACE ".+" "src/\\0.cpp")
list(APPEND hot tools/cases/data.cpp tools/cases/expectation.cpp tools/cases/random_values.cpp)
set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

# This halves the build's time.
set(headers algorithm array bit charconv cmath deque filesystem functional map memory mutex numeric
            optional set span string unordered_map variant vector fmt/core.h nlohmann/json.hpp)
list(TRANSFORM headers REPLACE ".+" "<\\0>")
target_precompile_headers(wgk_core PRIVATE ${headers})
target_precompile_headers(wgk_tools REUSE_FROM wgk_core)

function(wgk_web_target target)
  target_link_libraries(${target} PUBLIC ${ARGN})
  target_precompile_headers(${target} REUSE_FROM wgk_core)
  wgk_compile_by_folder(${target})
endfunction()

file(GLOB backend_sources CONFIGURE_DEPENDS src/backends/web/*.cpp)
add_library(wgk_web STATIC ${backend_sources})
wgk_web_target(wgk_web wgk_options)

# The module for browsers is optimised as a whole, for its size. The others share one core.o.
target_compile_options(wgk_core PRIVATE -flto)
set(bitcode "$<FILTER:$<TARGET_OBJECTS:wgk_core>,INCLUDE,[.]o$>")
add_custom_command(OUTPUT core.o DEPENDS wgk_core ${bitcode} COMMAND_EXPAND_LISTS
                   COMMAND ${CMAKE_CXX_COMPILER} -r -fwasm-exceptions -Wl,--lto-O0,--lto-CGO2
                           ${bitcode} -o core.o
                   VERBATIM)
add_library(wgk_compiled_core STATIC core.o)
set_target_properties(wgk_compiled_core PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(wgk_compiled_core PUBLIC wgk_web)
target_link_libraries(wgk_tools PUBLIC wgk_compiled_core)

file(GLOB library_sources CONFIGURE_DEPENDS web/binding/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/plans_[a-z_]+.cpp$")
add_library(wgk_library OBJECT ${library_sources})
wgk_web_target(wgk_library wgk_web)
target_include_directories(wgk_library PUBLIC web)

wgk_add_licence(emscripten.txt ${EMSCRIPTEN_ROOT_PATH}/LICENSE)
wgk_add_licence(musl.txt ${EMSCRIPTEN_ROOT_PATH}/system/lib/libc/musl/COPYRIGHT)
foreach(part compiler-rt libcxx libcxxabi libunwind)
  wgk_add_licence(${part}.txt ${EMSCRIPTEN_ROOT_PATH}/system/lib/${part}/LICENSE.TXT)
endforeach()

# Makes web/FOLDER/NAME.js and NAME.wasm. The other arguments are what to link with.
function(wgk_module name folder sources)
  add_executable(wgk_${name} ${sources})
  wgk_web_target(wgk_${name} ${ARGN})
  set_target_properties(wgk_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY
                                               ${PROJECT_SOURCE_DIR}/web/${folder})
endfunction()

wgk_module(browser dist/wasm web/binding/plans_by_rule.cpp wgk_library wgk_core ${for_browsers})
target_compile_options(wgk_browser PRIVATE -flto)
# Small functions that look alike compress better than large ones, and best side by side. So neither
# the linker nor Binaryen inlines much, and Binaryen sorts the functions by name.
target_link_options(wgk_browser PRIVATE --profiling-funcs -Wl,-mllvm,-inline-instr-cost=300)
find_program(WASM_OPT wasm-opt HINTS ${WGK_DEPS}/emscripten/bin NO_CMAKE_FIND_ROOT_PATH REQUIRED)
set(features exception-handling simd bulk-memory sign-ext nontrapping-float-to-int mutable-globals
             reference-types multivalue)
list(TRANSFORM features PREPEND --enable-)
set(download ${PROJECT_SOURCE_DIR}/web/dist/wasm/browser.wasm)
add_custom_command(
  TARGET wgk_browser POST_BUILD
  COMMAND ${WASM_OPT} ${features} -Oz --low-memory-unused --zero-filled-memory
          --one-caller-inline-max-function-size 0 --reorder-functions-by-name --strip-debug
          ${download} -o ${download}
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/pack_wasm.py ${download})
wgk_module(node dist/wasm web/binding/plans_tuned.cpp wgk_library wgk_compiled_core ${for_node})
wgk_module(runner page/wasm web/page/runner.cpp wgk_tools ${for_browsers})
wgk_module(cli dist/wasm "${WGK_CLI_SOURCES}" wgk_tools ${for_node} -sEXIT_RUNTIME
           -sEXPORTED_FUNCTIONS=_main,_raise)
