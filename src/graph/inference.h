#pragma once

// One node's outputs from its inputs. The operator's own contract is the only shape rule.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace wgk::graph {

/// What the host knows of a value in one run.
struct ValueInfo {
  TensorType type;
  /// Null unless the host has them.
  std::shared_ptr<const Array> elements;
};

bool same_elements(const Array* a, const Array* b);

/// Looks values up: in `infos` directly, or where `index` says.
class Infos {
 public:
  explicit Infos(const std::vector<ValueInfo>& infos,
                 const std::vector<std::size_t>* index = nullptr)
      : infos_(&infos), index_(index) {}

  const ValueInfo& operator[](ValueId value) const {
    return (*infos_)[index_ != nullptr ? (*index_)[value] : value];
  }

 private:
  const std::vector<ValueInfo>* infos_;
  const std::vector<std::size_t>* index_;
};

/// Checks the node against its contract. The host also takes float64.
Call call_of(const Node& node, const Infos& infos, bool on_host = false);

/// Brings what call_of gave up to date with `infos`: see resize_call.
bool update_call(Call& call, const Node& node, const Infos& infos);

Int largest_output(const Call& call);

/// For each output. Empty where the node runs on the device.
using Elements = std::vector<std::shared_ptr<const Array>>;

/// By the reference.
Elements elements_of(const Node& node, const Call& call, const Infos& infos);

std::vector<ValueInfo> outputs_of(const Call& call, const Elements& elements);

/// Equal for nodes that differ only in their names and values.
std::string signature_of(const Node& node);

/// Adds the type and any elements to a key.
void append_info(std::string& key, const TensorType& type, const Array* elements);

}  // namespace wgk::graph
