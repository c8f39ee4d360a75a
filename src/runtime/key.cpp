#include "runtime/key.h"

#include "core/numbers.h"

namespace wgk {

void append_attributes(std::string& key, const Attributes& attributes) {
  append_key(key, attributes.size());
  for (const auto& [name, value] : attributes) {
    append_key(key, name.size(), value.index());
    key += name;
    if (const auto* integer = std::get_if<Int>(&value)) append_key(key, *integer);
    if (const auto* real = std::get_if<double>(&value)) append_key(key, *real);
    if (const auto* list = std::get_if<std::vector<Int>>(&value)) append_list(key, *list);
    if (const auto* words = std::get_if<std::string>(&value)) {
      append_key(key, words->size());
      key += *words;
    }
    if (const auto* reals = std::get_if<std::vector<double>>(&value)) append_list(key, *reals);
    if (const auto* tensor = std::get_if<TensorAttribute>(&value)) {
      append_key(key, tensor->dtype);
      append_list(key, tensor->shape);
      append_list(key, tensor->bytes);
    }
  }
}

}  // namespace wgk
