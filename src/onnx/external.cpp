#include "onnx/external.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include "core/text.h"

namespace wgk::onnx {
namespace {

namespace fs = std::filesystem;

/// Both must be canonical.
bool lies_in(const Path& file, const Path& folder) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first ==
         folder.end();
}

Path file_beside(const Path& model, std::string_view location) {
  const Path folder = fs::canonical(fs::absolute(model).parent_path());
  Path file = fs::canonical(folder / location);
  if (!lies_in(file, folder) && !lies_in(file, fs::canonical(model).parent_path())) {
    refuse("it lies outside the model's folder, {}", folder.string());
  }
  return file;
}

Array read_from(const Path& file, Int offset, const TensorType& type) {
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

std::string Extent::description() const {
  return file ? text("external data \"{}\"", *file) : "the file";
}

void check_extent(std::uintmax_t available, Int offset, const TensorType& type) {
  if (offset < 0 || std::cmp_less(available, offset) ||
      std::cmp_less(available - static_cast<std::uintmax_t>(offset), type.bytes())) {
    refuse("it holds {} bytes, but {} are needed from offset {}; is it cut short?", available,
           type.bytes(), offset);
  }
}

DataSource data_beside(const Path& model) {
  return {.read = [model](const Extent& extent, const TensorType& type) {
    try {
      return read_from(extent.file ? file_beside(model, *extent.file) : model, extent.offset, type);
    } catch (const fs::filesystem_error& error) {
      refuse("cannot read it: {}", error.code().message());
    }
  }};
}

DataSource data_in(std::span<const std::byte> model, const DataFiles& files) {
  return {.read = [model, &files](const Extent& extent, const TensorType& type) {
    std::span<const std::byte> bytes = model;
    if (extent.file) {
      const auto found = files.find(*extent.file);
      if (found == files.end()) refuse("the model needs this file, and it was not given");
      bytes = found->second;
    }
    check_extent(bytes.size(), extent.offset, type);
    Array array(type);
    std::ranges::copy(bytes.subspan(static_cast<std::size_t>(extent.offset), array.bytes().size()),
                      array.bytes().begin());
    return array;
  }};
}

}  // namespace wgk::onnx
