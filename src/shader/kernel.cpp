#include "shader/kernel.h"

#include <bit>
#include <utility>

#include "core/dtype.h"
#include "core/planner.h"
#include "core/text.h"
#include "shader/template.h"

namespace wgk {
namespace {

using UniformValue = decltype(Uniform::value);

/// Enough for most keys.
constexpr std::size_t kKeyBytes = 1000;

/// The type that a shader computes with.
std::string_view element_type(DType dtype) {
  if (size_of(dtype) == 8) return "vec2u";
  if (dtype == DType::float16 || dtype == DType::float32) return "f32";
  return is_signed_integer(dtype) ? "i32" : "u32";
}

/// What a binding is an array of.
struct StorageElement {
  std::string_view type;
  Int bytes;
};

StorageElement storage_element(const Binding& binding, const Capabilities& device) {
  const auto size = static_cast<Int>(size_of(binding.slot.dtype));
  if (binding.access == Access::atomic) return {.type = "atomic<u32>", .bytes = 4};
  // A vector that straddled the tensor's end would lie outside the binding.
  const bool whole_vec4s = binding.access == Access::vec4 && binding.slot.size() % 4 == 0;
  if (size == 8 || (size == 2 && whole_vec4s)) return {.type = "vec2u", .bytes = 8};
  if (size == 4 && whole_vec4s) return {.type = "vec4u", .bytes = 16};
  const bool singly =
      binding.writes ? binding.access != Access::vec4 : binding.access == Access::scattered;
  if (singly && binding.slot.dtype == DType::float16 && device.f16) {
    return {.type = "f16", .bytes = 2};
  }
  if (size == 4 || !singly || !binding.writes) return {.type = "u32", .bytes = 4};
  // Neighbours in one word may be written by different threads.
  return {.type = "atomic<u32>", .bytes = 4};
}

/// How many bindings a tensor takes, and the bytes of each but the last.
std::pair<Int, Int> segments_of(const Slot& slot, const Limits& limits) {
  const Int count = segment_count(slot.bytes, limits);
  return {count, count == 1 ? round_up(slot.bytes, 4) : segment_bytes(limits)};
}

/// Calls `each` with every uniform's name, in two parts, and its value.
template <class Each>
void for_each_uniform(const Dispatch& dispatch, Int op_code, Each each) {
  const auto word = [](Int number) { return UniformValue(static_cast<std::uint32_t>(number)); };
  // These three go first, where `cover` writes them.
  for (const std::string_view name : {"first_group", "end_group", "grid_width"}) {
    each(name, "", word(0));
  }
  for (const auto& [name, value] : dispatch.uniforms) each(name, "", value);
  for (const Binding& binding : dispatch.bindings) {
    each(binding.name, "_last", word(binding.slot.size() - 1));
  }
  if (dispatch.checks_indices) each("op_code", "", word(op_code));
}

/// Gives `parts` every template of the shader, each followed by its parameters. Both the key and
/// the WGSL come from here, so they cannot disagree.
template <class Parts>
void describe(const Dispatch& dispatch, const Capabilities& device, Parts& parts) {
  bool needs_f16 = dispatch.uses_matrices;
  for (const Binding& binding : dispatch.bindings) {
    needs_f16 = needs_f16 || storage_element(binding, device).type == "f16";
  }
  std::string fields;
  fields.reserve(kKeyBytes);
  for_each_uniform(
      dispatch, 0, [&](std::string_view name, std::string_view end, UniformValue value) {
        fields.append(name).append(end).append(std::holds_alternative<float>(value) ? ": f32, "
                                                                                    : ": u32, ");
      });
  const bool subgroups = dispatch.uses_subgroups || dispatch.uses_matrices;
  parts.add("shader/prelude.wgsl")
      .set("THREADS", dispatch.threads)
      .set("UNIFORMS", fields)
      .set("F16", needs_f16)
      .set("SUBGROUPS", subgroups)
      .set("ENABLE_SUBGROUPS", subgroups && device.subgroups_need_enable)
      .set("MATRICES", dispatch.uses_matrices);

  Int number = 1;
  for (const Binding& binding : dispatch.bindings) {
    const StorageElement storage = storage_element(binding, device);
    const auto [count, each] = segments_of(binding.slot, device.limits);
    parts.add("shader/tensor.wgsl")
        .set("X", binding.name)
        .set("BINDING", std::exchange(number, number + count))
        .set("SEGMENTS", count)
        .set("SEGMENT_LENGTH", count == 1 ? 0 : each / storage.bytes)
        .set("STORAGE", storage.type)
        .set("SIZE", static_cast<Int>(size_of(binding.slot.dtype)))
        .set("BITS", static_cast<Int>(bits_of(binding.slot.dtype)))
        .set("TYPE", element_type(binding.slot.dtype))
        .set("WRITES", binding.writes)
        .set("READS", !binding.writes || binding.updates)
        .set("VEC4", binding.access == Access::vec4);
  }
  if (dispatch.checks_indices) parts.add("shader/indices.wgsl").set("BINDING", number);

  parts.add(dispatch.shader).set("THREADS", dispatch.threads).set_all(dispatch.parameters);
}

struct Sources {
  std::vector<std::pair<std::string, Parameters>> all;

  Sources& add(std::string_view path) {
    all.emplace_back(path, Parameters{});
    return *this;
  }
  Sources& set(const char* name, Int value) {
    all.back().second.emplace(name, value);
    return *this;
  }
  Sources& set(const char* name, std::string_view value) {
    all.back().second.emplace(name, std::string(value));
    return *this;
  }
  void set_all(const Parameters& parameters) {
    all.back().second.insert(parameters.begin(), parameters.end());
  }
};

/// A model plans again for each new size, so this neither formats nor allocates. The names that
/// `describe` itself gives follow from the path.
struct Key {
  std::string bytes;

  Key& add(std::string_view words) {
    bytes.append(words).push_back('\0');
    return *this;
  }
  Key& set(const char* /*name*/, Int value) {
    bytes.append(std::bit_cast<std::array<char, sizeof(Int)>>(value).data(), sizeof(Int));
    return *this;
  }
  Key& set(const char* /*name*/, std::string_view value) { return add(value); }
  void set_all(const Parameters& parameters) {
    for (const auto& [name, value] : parameters) {
      add(name).bytes.push_back(static_cast<char>(value.index()));
      if (const Int* number = std::get_if<Int>(&value)) set("", *number);
      if (const auto* words = std::get_if<std::string>(&value)) add(*words);
      if (const auto* list = std::get_if<std::vector<Int>>(&value)) {
        set("", std::ssize(*list));
        for (const Int number : *list) set("", number);
      }
    }
  }
};

}  // namespace

Kernel::Kernel(const Dispatch& dispatch, const Capabilities& device, Int op_code)
    : label(dispatch.shader),
      checks_indices(dispatch.checks_indices),
      dispatch_(&dispatch),
      device_(&device) {
  segments.reserve(dispatch.bindings.size());
  for (const Binding& binding : dispatch.bindings) {
    if (binding.slot.bytes == 0)
      fail(ErrorKind::internal, "{} binds empty {}", label, binding.name);
    const Int total = round_up(binding.slot.bytes, 4);
    const Int each = segments_of(binding.slot, device.limits).second;
    for (Int offset = 0; offset < total; offset += each) {
      segments.push_back({.slot = binding.slot,
                          .offset = offset,
                          .bytes = std::min(each, total - offset),
                          .writes = binding.writes});
    }
  }
  uniform_words.reserve(dispatch.uniforms.size() + dispatch.bindings.size() + 8);
  for_each_uniform(dispatch, op_code, [&](std::string_view, std::string_view, UniformValue value) {
    uniform_words.push_back(
        std::visit([](auto word) { return std::bit_cast<std::uint32_t>(word); }, value));
  });
  uniform_words.resize(static_cast<std::size_t>(round_up(std::ssize(uniform_words), 4)));
  cover(0, dispatch.groups, device.limits);
}

void Kernel::cover(Int first, Int count, const Limits& limits) {
  const Int rows = ceil_div(count, limits.groups_per_dimension);
  grid = {static_cast<std::uint32_t>(ceil_div(count, rows)), static_cast<std::uint32_t>(rows)};
  uniform_words[0] = static_cast<std::uint32_t>(first);
  uniform_words[1] = static_cast<std::uint32_t>(first + count);
  uniform_words[2] = grid[0];
}

std::string Kernel::key() const {
  Key key;
  key.bytes.reserve(kKeyBytes);
  describe(*dispatch_, *device_, key);
  return std::move(key.bytes);
}

std::string Kernel::wgsl() const {
  Sources sources;
  describe(*dispatch_, *device_, sources);
  return join(sources.all, [](const auto& part) { return render(part.first, part.second); }, "\n");
}

std::string matrix_trial_wgsl(const Capabilities& device) {
  const MatrixShape shape = device.matrix.value_or(MatrixShape{});
  const MatrixShape int8 = device.int8_matrix.value_or(MatrixShape{});
  return render("shader/matrix_trial.wgsl", {{"THREADS", device.subgroup_size},
                                             {"M", shape.m},
                                             {"N", shape.n},
                                             {"K", shape.k},
                                             {"INT8_M", int8.m},
                                             {"INT8_N", int8.n},
                                             {"INT8_K", int8.k}});
}

void fail_matrix_trial(Capabilities& device) {
  device.matrix.reset();
  device.int8_matrix.reset();
  device.no_matrix_reason = "this Dawn spells subgroup matrices another way; use a newer one";
}

}  // namespace wgk
