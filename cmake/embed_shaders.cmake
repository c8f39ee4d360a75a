# Writes OUTPUT, which defines shader_sources() with every .wgsl file under SOURCE.
file(GLOB_RECURSE paths RELATIVE ${SOURCE} ${SOURCE}/*.wgsl)
set(entries "")
foreach(path ${paths})
  file(READ ${SOURCE}/${path} text)
  string(REGEX REPLACE "^ops/" "" name ${path})
  string(APPEND entries "{\"${name}\", R\"wgsl(${text})wgsl\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"shader/sources.h\"
static constexpr wgk::ShaderSource kSources[] = {
${entries}};
std::span<const wgk::ShaderSource> wgk::shader_sources() { return kSources; }
")
