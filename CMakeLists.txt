cmake_minimum_required(VERSION 3.22)
project(wgk VERSION 0.1.0 DESCRIPTION "ONNX operators as WebGPU kernels" LANGUAGES CXX)

option(WGK_BUILD_TESTS "Build the tests" OFF)
option(WGK_BUILD_PYTHON "Build the Python module; pip sets this" OFF)
set(WGK_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Programs find the WebGPU library beside themselves.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/licences.cmake)
include(cmake/options.cmake)
include(cmake/unity.cmake)
include(cmake/sources.cmake)

# All of the library that is the same on every platform.
add_library(wgk_core OBJECT ${WGK_CORE_SOURCES})
wgk_compile_by_folder(wgk_core)
target_link_libraries(wgk_core PUBLIC wgk_options)

# What the command does, apart from reading arguments and printing.
add_library(wgk_tools STATIC ${WGK_TOOL_SOURCES})
wgk_compile_by_folder(wgk_tools)
target_include_directories(wgk_tools PUBLIC tools)
target_link_libraries(wgk_tools PUBLIC wgk_options)

if(EMSCRIPTEN)
  include(cmake/web.cmake)
else()
  include(cmake/native.cmake)
endif()

if(WGK_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(WGK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
