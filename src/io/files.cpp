#include "io/files.h"

#include <cerrno>
#include <fstream>
#include <random>
#include <utility>

#include "core/text.h"

namespace wgk {

namespace fs = std::filesystem;

std::string read_file(const Path& path, Int most_bytes) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) refuse("cannot read it: {}", error.message());
  if (std::cmp_greater(size, most_bytes)) {
    refuse("it holds {}; the limit is {}", byte_size(size), byte_size(std::uint64_t(most_bytes)));
  }
  std::string contents(static_cast<std::size_t>(size), '\0');
  if (!std::ifstream(path, std::ios::binary).read(contents.data(), std::ssize(contents))) {
    refuse("cannot read it: {}", std::generic_category().message(errno));
  }
  return contents;
}

void write_file(const Path& path, std::string_view contents) {
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  // A rename would replace a link, a pipe or /dev/stdout, rather than write to it.
  const bool special = fs::exists(path, error) && !fs::is_regular_file(path, error);
  const Path target = !special && fs::exists(path, error) ? fs::canonical(path, error) : path;
  const Path draft = special ? path : Path(target).concat(text(".{:x}", std::random_device{}()));

  std::ofstream out(draft, std::ios::binary);
  out << contents;
  out.close();
  error.assign(out ? 0 : errno, std::generic_category());
  if (out && !special) fs::rename(draft, target, error);
  if (out && !error) return;
  std::error_code ignored;
  if (!special) fs::remove(draft, ignored);
  refuse("cannot write {}: {}", path.string(), error.message());
}

}  // namespace wgk
