#include "ops/registry.h"

#include <algorithm>

#include "core/text.h"

namespace wgk {

/// Written by the build.
std::vector<std::vector<Op>> op_families();

const std::vector<Op>& all_ops() {
  static const std::vector<Op> all = [] {
    std::vector<Op> ops;
    for (const std::vector<Op>& family : op_families()) {
      for (const Op& op : family) {
        ops.insert(std::ranges::upper_bound(ops, op.name, {}, &Op::name), op);
      }
    }
    return ops;
  }();
  return all;
}

const Op* find_op(std::string_view name) {
  const auto found = std::ranges::lower_bound(all_ops(), name, {}, &Op::name);
  return found != all_ops().end() && found->name == name ? &*found : nullptr;
}

const Op& op_named(std::string_view name) {
  if (const Op* op = find_op(name)) return *op;
  refuse("unknown operator \"{}\"; expected one of {}", name, join(all_ops(), &Op::name));
}

}  // namespace wgk
