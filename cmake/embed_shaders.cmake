# Writes OUTPUT, which defines shader_sources() with every .wgsl file of the library and its tools.
# Without the tools nobody reads them, so they then come without comments.

# Lines keep their numbers.
function(without_comments text result)
  # Elsewhere in a line, // may be a template's division.
  set(comment "(\n|[;{,] ) *//[^\n]*")
  string(REGEX REPLACE "{#[^#\n]*#}" "{# #}" text "\n${text}")
  # A comment that holds a tag cannot simply go.
  if(NOT text MATCHES "${comment}[%#]}")
    string(REGEX REPLACE "${comment}" "\\1" text "${text}")
  endif()
  string(REGEX REPLACE "\n +" "\n" text "${text}")
  string(SUBSTRING "${text}" 1 -1 text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE paths RELATIVE ${SOURCE} ${SOURCE}/src/*.wgsl ${SOURCE}/tools/*.wgsl)
set(entries "")
set(bare_entries "")
foreach(path ${paths})
  file(READ ${SOURCE}/${path} text)
  string(REGEX REPLACE "^(src/ops|src|tools)/(.*)" "\\2" name ${path})
  string(APPEND entries "{\"${name}\", R\"wgsl(${text})wgsl\"sv},\n")
  without_comments("${text}" bare)
  string(APPEND bare_entries "{\"${name}\", R\"wgsl(${bare})wgsl\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"core/op.h\"
#include \"shader/sources.h\"
// These know their length. Counting so many characters passes clang's limit for a constant.
using std::string_view_literals::operator\"\"sv;
static constexpr wgk::ShaderSource kSources[] = {
${entries}};
static constexpr wgk::ShaderSource kBareSources[] = {
${bare_entries}};
std::span<const wgk::ShaderSource> wgk::shader_sources() { return kHasTools ? kSources : kBareSources; }
")
