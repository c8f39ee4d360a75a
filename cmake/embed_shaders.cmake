# Writes OUTPUT, which defines shader_sources() with every .wgsl file of the library and its tools.
file(GLOB_RECURSE paths RELATIVE ${SOURCE} ${SOURCE}/src/*.wgsl ${SOURCE}/tools/*.wgsl)
set(entries "")
foreach(path ${paths})
  file(READ ${SOURCE}/${path} text)
  string(REGEX REPLACE "^(src/ops|src|tools)/(.*)" "\\2" name ${path})
  string(APPEND entries "{\"${name}\", R\"wgsl(${text})wgsl\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"shader/sources.h\"
static constexpr wgk::ShaderSource kSources[] = {
${entries}};
std::span<const wgk::ShaderSource> wgk::shader_sources() { return kSources; }
")
