#include "onnx/external.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include "core/text.h"

namespace wgk::onnx {
namespace {

namespace fs = std::filesystem;

void check_extent(std::uintmax_t available, Int offset, const TensorType& type) {
  if (std::cmp_less(available, offset) ||
      std::cmp_less(available - static_cast<std::uintmax_t>(offset), type.bytes())) {
    refuse("it holds {} bytes, but {} are needed from offset {}; is it cut short?", available,
           type.bytes(), offset);
  }
}

/// Both must be canonical.
bool lies_in(const Path& file, const Path& folder) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first ==
         folder.end();
}

Array read_beside(const Path& model, std::string_view location, Int offset,
                  const TensorType& type) {
  const Path folder = fs::canonical(fs::absolute(model).parent_path());
  const Path file = fs::canonical(folder / location);
  if (!lies_in(file, folder) && !lies_in(file, fs::canonical(model).parent_path())) {
    refuse("it lies outside the model's folder, {}", folder.string());
  }
  check_extent(fs::file_size(file), offset, type);
  Array array(type);
  std::ifstream in(file, std::ios::binary);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): streams take chars
  char* const target = reinterpret_cast<char*>(array.bytes().data());
  if (!in.seekg(offset).read(target, static_cast<std::streamsize>(type.bytes()))) {
    refuse("cannot read it: {}", std::generic_category().message(errno));
  }
  return array;
}

}  // namespace

DataSource data_beside(const Path& model) {
  return [model](std::string_view location, Int offset, const TensorType& type) {
    try {
      return read_beside(model, location, offset, type);
    } catch (const fs::filesystem_error& error) {
      refuse("cannot read it: {}", error.code().message());
    }
  };
}

DataSource data_in(const DataFiles& files) {
  return [&files](std::string_view location, Int offset, const TensorType& type) {
    const auto found = files.find(location);
    if (found == files.end()) refuse("the model needs this file, and it was not given");
    check_extent(found->second.size(), offset, type);
    Array array(type);
    std::ranges::copy(found->second.subspan(static_cast<std::size_t>(offset), array.bytes().size()),
                      array.bytes().begin());
    return array;
  };
}

}  // namespace wgk::onnx
