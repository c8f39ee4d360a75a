# The library and the command on a webgpu.h library, and their installation.
include(cmake/webgpu_libraries.cmake)
find_package(Threads REQUIRED)

file(RELATIVE_PATH libdir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

file(GLOB native_sources CONFIGURE_DEPENDS src/*/native/*.cpp)
add_library(wgk_native OBJECT ${native_sources})
wgk_compile_by_folder(wgk_native)
target_link_libraries(wgk_native PRIVATE wgk_options)
target_compile_definitions(wgk_native PRIVATE ${WGK_LIBRARY_DEFINITIONS}
                                              WGK_LIBDIR_FROM_BINDIR="${libdir_from_bindir}")
set(objects $<TARGET_OBJECTS:wgk_core> $<TARGET_OBJECTS:wgk_native>)

# For wgk's own programs, which also use what is not public.
add_library(wgk_static STATIC ${objects})
target_link_libraries(wgk_static PUBLIC wgk_options Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(wgk_tools PUBLIC wgk_static)

add_library(wgk SHARED ${objects})
add_library(wgk::wgk ALIAS wgk)
target_compile_features(wgk PUBLIC cxx_std_20)
target_include_directories(wgk PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(wgk PRIVATE $<BUILD_INTERFACE:wgk_options> Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(wgk PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR} WINDOWS_EXPORT_ALL_SYMBOLS ON)

add_library(wgk_commands OBJECT ${WGK_CLI_SOURCES})
wgk_compile_by_folder(wgk_commands)
target_link_libraries(wgk_commands PUBLIC wgk_tools)
add_executable(wgk_cli)
target_link_libraries(wgk_cli PRIVATE wgk_commands)
set_target_properties(wgk_cli PROPERTIES OUTPUT_NAME wgk PDB_NAME wgk_cli ARCHIVE_OUTPUT_NAME wgk_cli)

add_executable(wgk_host_cost bench/host_cost.cpp)
target_link_libraries(wgk_host_cost PRIVATE wgk_static)
add_executable(wgk_model_host_cost bench/model_host_cost.cpp)
target_link_libraries(wgk_model_host_cost PRIVATE wgk_static)
add_executable(wgk_case_call bench/case_call.cpp)
target_link_libraries(wgk_case_call PRIVATE wgk_tools)

include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/wgk)
write_basic_package_version_file(wgkConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS wgk EXPORT wgk INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS wgk_cli)
install(DIRECTORY include/wgk TYPE INCLUDE)
install(FILES LICENSE NOTICE TYPE DOC)
install(DIRECTORY ${WGK_LICENCES} TYPE DOC)
install(EXPORT wgk NAMESPACE wgk:: FILE wgkConfig.cmake DESTINATION ${package})
install(FILES ${PROJECT_BINARY_DIR}/wgkConfigVersion.cmake DESTINATION ${package})
install(FILES ${WGK_LIBRARY_FILES}
        DESTINATION $<IF:$<BOOL:${WIN32}>,${CMAKE_INSTALL_BINDIR},${CMAKE_INSTALL_LIBDIR}>)
