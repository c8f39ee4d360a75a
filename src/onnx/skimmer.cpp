// Field numbers are those of onnx.proto.

#include "onnx/skimmer.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <protozero/pbf_writer.hpp>
#include <utility>

#include "onnx/protobuf.h"

namespace wgk::onnx {
namespace {

using namespace std::string_view_literals;

/// Shorter fields are kept whole. No tensor that stays on the host is this long.
constexpr Int kLargeField = 64 * kKiB;
constexpr std::size_t kMostDepth = 100;
constexpr std::size_t kStartBytes = 32;

struct Format {
  std::size_t offset;
  std::string_view magic;
  std::string_view what;
};

constexpr std::array kOtherFormats{
    Format{0, "version https://git-lfs", "a Git LFS pointer; get the model with `git lfs pull`"},
    Format{4, "\0\0\0\0{"sv, "a safetensors file, which has weights but no graph"},
    Format{0, "GGUF", "a GGUF file"},
    Format{4, "ORTM", "in ONNX Runtime's own .ort format"},
    Format{4, "TFL3", "a TensorFlow Lite model"},
    Format{0, "PK\3\4", "a zip archive, as PyTorch's checkpoints are"},
    Format{0, "\x80\2", "a Python pickle, as old PyTorch checkpoints are"},
    Format{0, "\x80\4", "a Python pickle"},
    Format{0, "\x89HDF", "an HDF5 file, as Keras' models are"},
    Format{0, "\x93NUMPY", "a NumPy array"},
    Format{0, "\x1f\x8b", "compressed with gzip; unpack it first"},
    Format{0,
           "\xfd"
           "7zXZ",
           "compressed with xz; unpack it first"},
    Format{0, "<", "a web page or other text; a download may have failed"},
    Format{0, "{", "JSON"},
};

void check_format(std::string_view start) {
  for (const Format& format : kOtherFormats) {
    if (start.substr(std::min(format.offset, start.size())).starts_with(format.magic)) {
      refuse("this is no ONNX model: it is {}", format.what);
    }
  }
}

[[noreturn]] void refuse_damaged(std::string_view why) {
  refuse("the file is cut short, damaged or no ONNX model ({})", why);
}

/// Takes one from the front, if it is complete.
std::optional<std::uint64_t> take_varint(std::string_view& bytes) {
  if (std::ranges::all_of(bytes, [](char byte) { return (byte & 0x80) != 0; })) {
    if (std::ssize(bytes) >= protozero::max_varint_length) refuse_damaged("a number is too long");
    return std::nullopt;
  }
  const char* next = bytes.data();
  const std::uint64_t value = protozero::decode_varint(&next, std::to_address(bytes.end()));
  bytes = {next, std::to_address(bytes.end())};
  return value;
}

}  // namespace

Skimmer::Kind Skimmer::kind_in(Kind outer, unsigned tag) {
  using enum Kind;
  if (outer == model && (tag == 7 || tag == 25)) return tag == 7 ? graph : function;
  if ((outer == graph && tag == 1) || (outer == function && tag == 7)) return node;
  if (outer == node && tag == 5) return attribute;
  if (outer == attribute && tag == 6) return graph;
  return (outer == graph || outer == attribute) && tag == 5 ? tensor : other;
}

void Skimmer::begin_field(unsigned tag, Int length) {
  Open& outer = open_.back();
  const Kind kind = kind_in(outer.kind, tag);
  // Packed floats and doubles have the same bytes as raw data.
  const bool payload = outer.kind == Kind::tensor && (tag == 9 || tag == 4 || tag == 10);
  if (length >= kLargeField && payload) {
    protozero::pbf_writer writer(outer.kept);
    writer.add_int64(kPayloadOffsetTag, offset_);
    writer.add_int64(kPayloadBytesTag, length);
    payload_left_ = length;
  } else if (length >= kLargeField && kind != Kind::other && open_.size() < kMostDepth) {
    open_.push_back({.kind = kind, .tag = tag, .end = offset_ + length});
  } else {
    outer.kept += header_;
    copy_left_ = length;
  }
}

void Skimmer::take_header_byte(char byte) {
  header_ += byte;
  std::string_view rest = header_;
  const std::optional<std::uint64_t> key = take_varint(rest);
  if (!key) return;
  const auto encoding = static_cast<Encoding>(*key & 7U);
  std::optional<std::uint64_t> length = encoding == Encoding::fixed64 ? 8 : 4;
  if (encoding == Encoding::varint || encoding == Encoding::length_delimited) {
    length = take_varint(rest);
    if (!length) return;
    if (encoding == Encoding::varint) length = 0;
  } else if (encoding != Encoding::fixed64 && encoding != Encoding::fixed32) {
    refuse_damaged("a field has an unknown type");
  }
  if (*key < 8) refuse_damaged("a field has no number");
  if (offset_ > open_.back().end || std::cmp_greater(*length, open_.back().end - offset_)) {
    refuse_damaged(open_.size() > 1 ? "a field is too long"
                                    : "a field ends past 2 GiB, ONNX's limit");
  }
  begin_field(static_cast<unsigned>(*key >> 3U), static_cast<Int>(*length));
  header_.clear();
}

void Skimmer::close_ended() {
  while (open_.size() > 1 && offset_ == open_.back().end && header_.empty()) {
    const Open ended = std::move(open_.back());
    open_.pop_back();
    protozero::pbf_writer(open_.back().kept).add_bytes(ended.tag, ended.kept);
  }
}

std::size_t Skimmer::feed(std::span<const std::byte> bytes) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): protozero takes chars
  std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (std::ssize(start_) == offset_ && start_.size() < kStartBytes) {
    check_format(start_ += rest.substr(0, kStartBytes - start_.size()));
  }
  while (!rest.empty() && payload_left_ == 0) {
    const Int taken = std::clamp<Int>(copy_left_, 1, std::ssize(rest));
    offset_ += taken;
    if (copy_left_ == 0) {
      take_header_byte(rest[0]);
    } else {
      open_.back().kept += rest.substr(0, static_cast<std::size_t>(taken));
      copy_left_ -= taken;
    }
    rest.remove_prefix(static_cast<std::size_t>(taken));
    close_ended();
  }
  return bytes.size() - rest.size();
}

void Skimmer::pass(Int bytes) {
  offset_ += bytes;
  payload_left_ -= bytes;
  close_ended();
}

std::string Skimmer::finish() && {
  if (open_.size() > 1 || !header_.empty() || copy_left_ > 0) refuse_damaged("it ends in a field");
  return std::move(open_[0].kept);
}

std::string skim(std::span<const std::byte> model) {
  Skimmer skimmer;
  while (skimmer.offset() < std::ssize(model)) {
    skimmer.feed(model.subspan(static_cast<std::size_t>(skimmer.offset())));
    skimmer.pass(std::min(skimmer.payload_left(), std::ssize(model) - skimmer.offset()));
  }
  return std::move(skimmer).finish();
}

std::string skim(const Path& file) {
  std::error_code error;
  const auto size = static_cast<Int>(std::filesystem::file_size(file, error));
  if (error) refuse("cannot read it: {}", error.message());
  std::ifstream in(file, std::ios::binary);
  Skimmer skimmer;
  std::vector<char> piece;
  while (skimmer.offset() < size) {
    piece.resize(static_cast<std::size_t>(std::min(kLargeField, size - skimmer.offset())));
    if (!in.seekg(skimmer.offset()).read(piece.data(), std::ssize(piece))) {
      refuse("cannot read it: {}", std::generic_category().message(errno));
    }
    if (size > kMaxModelBytes) {
      check_format({piece.data(), piece.size()});
      refuse("it holds {}; ONNX's limit is 2 GiB", byte_size(static_cast<std::uint64_t>(size)));
    }
    skimmer.feed(std::as_bytes(std::span(piece)));
    skimmer.pass(std::min(skimmer.payload_left(), size - skimmer.offset()));
  }
  return std::move(skimmer).finish();
}

}  // namespace wgk::onnx
