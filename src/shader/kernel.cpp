#include "shader/kernel.h"

#include <bit>

#include "core/dtype.h"
#include "core/planner.h"
#include "core/text.h"
#include "shader/template.h"

namespace wgk {
namespace {

/// The type that a shader computes with.
std::string element_type(DType dtype) {
  if (size_of(dtype) == 8) return "vec2u";
  if (dtype == DType::float16 || dtype == DType::float32) return "f32";
  return is_signed_integer(dtype) ? "i32" : "u32";
}

/// What a binding is an array of.
struct StorageElement {
  std::string type;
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

}  // namespace

Kernel::Kernel(const Dispatch& dispatch, const Capabilities& device, Int op_code)
    : label(dispatch.shader), checks_indices(dispatch.checks_indices), parts_(1) {
  Dispatch all = dispatch;
  // These three go first, where `cover` writes them.
  all.leading_uniform("grid_width", 0)
      .leading_uniform("end_group", dispatch.groups)
      .leading_uniform("first_group", 0);
  bool needs_f16 = dispatch.uses_matrices;
  for (const Binding& binding : dispatch.bindings) {
    needs_f16 = add_tensor(binding, device) || needs_f16;
    all.uniform(binding.name + "_last", binding.slot.size() - 1);
  }
  if (checks_indices) {
    all.uniform("op_code", op_code);
    parts_.push_back(
        {.path = "shader/indices.wgsl", .parameters = {{"BINDING", std::ssize(segments) + 1}}});
  }

  std::string fields;
  for (const auto& [name, value] : all.uniforms) {
    fields.append(name).append(std::holds_alternative<float>(value) ? ": f32, " : ": u32, ");
    uniform_words.push_back(
        std::visit([](auto word) { return std::bit_cast<std::uint32_t>(word); }, value));
  }
  uniform_words.resize(static_cast<std::size_t>(round_up(std::ssize(uniform_words), 4)));
  cover(0, dispatch.groups, device.limits);

  const bool subgroups = dispatch.uses_subgroups || dispatch.uses_matrices;
  parts_.front() = {.path = "shader/prelude.wgsl",
                    .parameters = {{"THREADS", dispatch.threads},
                                   {"UNIFORMS", fields},
                                   {"F16", needs_f16},
                                   {"SUBGROUPS", subgroups},
                                   {"ENABLE_SUBGROUPS", subgroups && device.subgroups_need_enable},
                                   {"MATRICES", dispatch.uses_matrices}}};
  all.set("THREADS", dispatch.threads);
  parts_.push_back({.path = dispatch.shader, .parameters = std::move(all.parameters)});
}

void Kernel::cover(Int first, Int count, const Limits& limits) {
  const Int rows = ceil_div(count, limits.groups_per_dimension);
  grid = {static_cast<std::uint32_t>(ceil_div(count, rows)), static_cast<std::uint32_t>(rows)};
  uniform_words[0] = static_cast<std::uint32_t>(first);
  uniform_words[1] = static_cast<std::uint32_t>(first + count);
  uniform_words[2] = grid[0];
}

bool Kernel::add_tensor(const Binding& binding, const Capabilities& device) {
  if (binding.slot.bytes == 0) fail(ErrorKind::internal, "{} binds empty {}", label, binding.name);
  const StorageElement storage = storage_element(binding, device);
  const Int total = round_up(binding.slot.bytes, 4);
  const Int count = segment_count(total, device.limits);
  const Int each = count == 1 ? total : segment_bytes(device.limits);
  parts_.push_back({.path = "shader/tensor.wgsl",
                    .parameters = {{"X", binding.name},
                                   {"BINDING", std::ssize(segments) + 1},
                                   {"SEGMENTS", count},
                                   {"SEGMENT_LENGTH", count == 1 ? 0 : each / storage.bytes},
                                   {"STORAGE", storage.type},
                                   {"SIZE", static_cast<Int>(size_of(binding.slot.dtype))},
                                   {"BITS", static_cast<Int>(bits_of(binding.slot.dtype))},
                                   {"TYPE", element_type(binding.slot.dtype)},
                                   {"WRITES", binding.writes},
                                   {"READS", !binding.writes || binding.updates},
                                   {"VEC4", binding.access == Access::vec4}}});
  for (Int offset = 0; offset < total; offset += each) {
    segments.push_back({.slot = binding.slot,
                        .offset = offset,
                        .bytes = std::min(each, total - offset),
                        .writes = binding.writes});
  }
  return storage.type == "f16";
}

std::string Kernel::key() const {
  std::string key;
  for (const Part& part : parts_) {
    key += part.path;
    for (const auto& [name, value] : part.parameters) {
      // A model plans again for each new size, so this avoids the cost of formatting.
      key.append(1, '\x1f').append(name).append(1, '=');
      if (const Int* number = std::get_if<Int>(&value)) {
        key += std::to_string(*number);
      } else if (const std::string* words = std::get_if<std::string>(&value)) {
        key += *words;
      } else {
        key += text("{}", std::get<std::vector<Int>>(value));
      }
    }
    key += '\x1e';
  }
  return key;
}

std::string Kernel::wgsl() const {
  return join(parts_, [](const Part& part) { return render(part.path, part.parameters); }, "\n");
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
