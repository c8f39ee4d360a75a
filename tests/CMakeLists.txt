find_package(GTest QUIET)
if(NOT GTest_FOUND)
  wgk_fetch(googletest)
  set(INSTALL_GTEST OFF)
  set(BUILD_GMOCK OFF)
  add_subdirectory(${WGK_DEPS}/src/googletest googletest EXCLUDE_FROM_ALL)
  if(NOT TARGET GTest::gtest_main)
    add_library(GTest::gtest_main ALIAS gtest_main)
  endif()
endif()

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(wgk_tests ${test_sources})
wgk_compile_by_folder(wgk_tests)
target_link_libraries(wgk_tests PRIVATE wgk_tools GTest::gtest_main)
target_compile_definitions(wgk_tests PRIVATE WGK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The tests' own code takes longer to optimise than to run.
if(NOT MSVC AND NOT WGK_SANITIZE)
  target_compile_options(wgk_tests PRIVATE -O0)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(wgk_mock_driver MODULE faults/driver.cpp)
  set(manifest ${PROJECT_BINARY_DIR}/mock_driver.json)
  file(GENERATE OUTPUT ${manifest} CONTENT [[{"file_format_version": "1.0.0",
  "ICD": {"library_path": "$<TARGET_FILE:wgk_mock_driver>", "api_version": "1.3.0"}}]])
  set(lavapipe WGK_LAVAPIPE_MANIFEST="${WGK_DEPS}/lavapipe/icd.json")
  target_compile_definitions(wgk_mock_driver PRIVATE ${lavapipe})
  target_compile_definitions(wgk_tests PRIVATE ${lavapipe} WGK_MOCK_DRIVER="${manifest}")
  add_dependencies(wgk_tests wgk_mock_driver)
endif()

# For python/tests/oracle.
add_executable(wgk_samples samples/main.cpp)
target_link_libraries(wgk_samples PRIVATE wgk_tools)

include(GoogleTest)
gtest_discover_tests(wgk_tests DISCOVERY_TIMEOUT 60 PROPERTIES ENVIRONMENT WGK_TUNING=off)
add_test(NAME OnWgpuNative COMMAND wgk_tests --gtest_filter=Native.*:Adopt.*)
set_tests_properties(OnWgpuNative PROPERTIES ENVIRONMENT "WGK_TUNING=off;WGK_WEBGPU_LIBRARY=wgpu-native")

# ThreadSanitizer needs to see only the code that threads share. The rest comes from wgk_static.
if(NOT WGK_SANITIZE AND NOT MSVC)
  file(GLOB shared_by_threads CONFIGURE_DEPENDS threads/*.cpp ../src/api/*.cpp ../src/runtime/*.cpp
       ../src/*/native/*.cpp)
  add_executable(wgk_thread_tests ${shared_by_threads})
  wgk_compile_by_folder(wgk_thread_tests)
  set_target_properties(wgk_thread_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(wgk_thread_tests PRIVATE wgk_static GTest::gtest_main)
  target_compile_definitions(wgk_thread_tests PRIVATE $<TARGET_PROPERTY:wgk_native,COMPILE_DEFINITIONS>)
  target_compile_options(wgk_thread_tests PRIVATE -fsanitize=thread -O0 -g1)
  target_link_options(wgk_thread_tests PRIVATE -fsanitize=thread)
  # Older ThreadSanitizers cannot start where addresses are as random as in recent Linux.
  find_program(SETARCH setarch)
  if(SETARCH)
    set(fixed_addresses ${SETARCH} ${CMAKE_SYSTEM_PROCESSOR} --addr-no-randomize)
  endif()
  add_test(NAME Threads COMMAND ${fixed_addresses} $<TARGET_FILE:wgk_thread_tests>)
  set_tests_properties(Threads PROPERTIES ENVIRONMENT
    "WGK_TUNING=off;TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/threads/driver_races.txt")
endif()

# An application with a WebGPU library of its own: here, a second copy of wgpu-native.
if(NOT WIN32 AND NOT WGK_SANITIZE)
  configure_file(${WGK_DEPS}/wgpu/library libwgpu_native${CMAKE_SHARED_LIBRARY_SUFFIX} COPYONLY)
  add_executable(own_device ../examples/own_device.cpp)
  target_include_directories(own_device SYSTEM PRIVATE ${WGK_DEPS}/include)
  target_link_directories(own_device PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(own_device PRIVATE wgk::wgk wgpu_native)
  add_test(NAME OwnDeviceExample COMMAND own_device)
  set_tests_properties(OwnDeviceExample PROPERTIES PASS_REGULAR_EXPRESSION "^Row sums: 6 and 15\n$")
endif()
