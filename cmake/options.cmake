# How wgk's own sources are compiled. None of it reaches users of the installed library.
add_library(wgk_options INTERFACE)
target_include_directories(wgk_options INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(wgk_options SYSTEM INTERFACE ${WGK_DEPS}/include)
target_compile_definitions(wgk_options INTERFACE WGK_VERSION="${PROJECT_VERSION}")

if(MSVC)
  target_compile_options(wgk_options INTERFACE /utf-8 /bigobj /Zc:preprocessor)
else()
  # Without contraction, generated data is the same on every processor.
  target_compile_options(wgk_options INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                               -ffp-contract=off)
  # -O3 takes a third longer to build, and only the reference's inner loop gains from it.
  string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  set_source_files_properties(src/ops/matmul/reference.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 sees an overlap in any "literal" + std::string.
  target_compile_options(wgk_options INTERFACE -Wno-restrict -fno-semantic-interposition)
endif()

if(WGK_SANITIZE)
  target_compile_options(wgk_options INTERFACE -fsanitize=${WGK_SANITIZE} -fno-sanitize-recover=all)
  # AddressSanitizer checks the same, and more.
  target_compile_options(wgk_options INTERFACE -fno-sanitize=object-size)
  target_link_options(wgk_options INTERFACE -fsanitize=${WGK_SANITIZE})
endif()
