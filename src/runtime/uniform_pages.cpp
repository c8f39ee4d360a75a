#include "runtime/uniform_pages.h"

#include <algorithm>

namespace wgk {

UniformPages::UniformPages(Recorder& recorder, std::size_t slots)
    : recorder_(&recorder),
      page_bytes_(
          std::clamp(2 * static_cast<Int>(slots) * kBindingAlignment, 4 * kKiB, 64 * kKiB)) {}

BufferRange UniformPages::take(Int bytes) {
  const Int size = round_up(bytes, kBindingAlignment);
  if (pages_.empty() || std::ssize(pages_.back().contents) + size > page_bytes_) {
    pages_.push_back(
        {recorder_->backend().create_buffer(std::max(size, page_bytes_), BufferUse::uniform)});
  }
  Page& page = pages_.back();
  const Int offset = std::ssize(page.contents);
  page.contents.resize(static_cast<std::size_t>(offset + size));
  return {.buffer = page.buffer, .offset = offset, .bytes = size};
}

void UniformPages::set(const BufferRange& slot, std::span<const std::byte> bytes) {
  Page& page = *std::ranges::find(pages_, slot.buffer, &Page::buffer);
  std::ranges::copy(bytes, page.contents.begin() + static_cast<std::ptrdiff_t>(slot.offset));
  page.changed = true;
}

void UniformPages::flush() {
  for (Page& page : pages_) {
    if (page.changed) recorder_->write(page.buffer, 0, page.contents);
    page.changed = false;
  }
}

void UniformPages::clear() noexcept {
  for (const Page& page : pages_) recorder_->destroy_buffer(page.buffer);
  pages_.clear();
}

}  // namespace wgk
