// GroupQueryAttention's reference, and how far a kernel may be from it.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/magnitudes.h"
#include "ops/attention/group_query.h"

namespace wgk::attention {

HeadAt given_heads(const Call& call, Arrays inputs, const Sizes& sizes, std::string_view name) {
  if (!is_packed(call)) return heads_in(*array_named(call, inputs, name), sizes.features);
  const Int before = name == "query" ? 0 : sizes.heads + (name == "key" ? 0 : sizes.kv_heads);
  return heads_in(*inputs[0], sizes.features, before * sizes.features);
}

void prepare_head(const Call& call, Arrays inputs, const std::string& letter, Int position,
                  Head& head) {
  if (const Array* weights = array_named(call, inputs, letter + "_norm_weight")) {
    const double squares = std::inner_product(head.begin(), head.end(), head.begin(), 0.0);
    const double size = std::sqrt(squares / static_cast<double>(head.size()) +
                                  norm_epsilon(call, letter + "_norm_epsilon"));
    Int feature = 0;
    for (double& value : head) value *= weights->real(feature++) / size;
  }
  if (!call.flag("do_rotary")) return;
  const Array& cos = *array_named(call, inputs, "cos_cache");
  const Int pairs = cos.shape()[1];
  rotary::rotate(head, cos, *array_named(call, inputs, "sin_cache"),
                 rotary::checked_position(call, position, cos.shape()[0]) * pairs, pairs,
                 call.flag("rotary_interleaved"));
}

namespace {

/// The reference's view of one call.
class GroupQuery {
 public:
  GroupQuery(const Call& call, Arrays inputs)
      : call_(&call), inputs_(inputs), sizes_(group_query_sizes(call)) {
    for (Int batch = 0; batch < sizes_.batches; ++batch) {
      const Int last = input(lengths_name(call))->integer(batch) - Int{has_whole_lengths(call)};
      lengths_.push_back(1 + rotary::checked_position(call, last, sizes_.keys));
    }
  }

  /// The past, and the new heads of `name` at each sequence's end.
  [[nodiscard]] Array present(const std::string& name) const {
    Array cache({call_->inputs[0].dtype, shape_of(sizes_.k(sizes_.capacity))});
    if (const Array* past = input("past_" + name)) {
      store_heads(cache, heads_in(*past, sizes_.features), sizes_.k(sizes_.past));
    }
    for (Int batch = 0; batch < sizes_.batches; ++batch) {
      for (Int head = 0; head < sizes_.kv_heads; ++head) {
        for (Int row = 0; row < sizes_.new_keys; ++row) {
          const Int at = start(batch, sizes_.new_keys) + row;
          Head values = given_heads(*call_, inputs_, sizes_, name)(batch, head, row);
          if (name == "key") prepare(values, "k", batch, row, at);
          store_head(cache, batch, head, at, values);
        }
      }
    }
    return cache;
  }

  [[nodiscard]] Formula formula(const Array& keys, const Array& values) const {
    Formula f{.sizes = sizes_,
              .k = heads_in(keys, sizes_.features),
              .v = heads_in(values, sizes_.features),
              .scale = scale_of(*call_, sizes_),
              .softcap = call_->real("softcap")};
    f.q = [this](Int batch, Int head, Int row) {
      Head q = given_heads(*call_, inputs_, sizes_, "query")(batch, head, row);
      prepare(q, "q", batch, row, start(batch, sizes_.queries) + row);
      return q;
    };
    f.sees = [this, causal = call_->flag("causal"),
              window = call_->integer("local_window_size")](const Pair& pair) {
      const Int age = start(pair.batch, sizes_.queries) + pair.query - pair.key;
      return pair.key < length(pair.batch) && (!causal || age >= 0) && (window < 0 || age < window);
    };
    if (const Array* bias = input("attention_bias")) {
      f.masked = [bias](const Pair& p, double score) {
        return score + element(*bias, {p.batch, p.head, p.query, p.key});
      };
    }
    if (const Array* sink = input("head_sink");
        sink != nullptr || call_->integer("smooth_softmax") == 1) {
      f.sink = [sink](Int head) { return sink != nullptr ? sink->real(head) : 0; };
    }
    return f;
  }

 private:
  [[nodiscard]] const Array* input(std::string_view name) const {
    return array_named(*call_, inputs_, name);
  }
  [[nodiscard]] Int length(Int batch) const { return lengths_[static_cast<std::size_t>(batch)]; }
  /// A first prompt may be padded on the right, and so have more rows than its length.
  [[nodiscard]] Int start(Int batch, Int rows) const {
    return std::max<Int>(length(batch) - rows, 0);
  }

  void prepare(Head& head, const std::string& letter, Int batch, Int row, Int position) const {
    const Array* ids = call_->flag("do_rotary") ? input("position_ids") : nullptr;
    prepare_head(*call_, inputs_, letter,
                 ids != nullptr ? ids->integer(batch * sizes_.queries + row) : position, head);
  }

  const Call* call_;
  Arrays inputs_;
  Sizes sizes_;
  std::vector<Int> lengths_;
};

}  // namespace

void group_query_reference(const Call& call, Arrays inputs, std::span<Array> outputs,
                           const std::function<void(Formula&)>& amend) {
  const GroupQuery layer(call, inputs);
  const Array keys = layer.present("key");
  const Array values = layer.present("value");
  if (outputs.size() > 1) outputs[1] = keys;
  if (outputs.size() > 2) outputs[2] = values;
  Formula formula = layer.formula(keys, values);
  if (outputs.size() > 3) {
    formula.scores = &outputs[3];
    formula.step = shown_step(call);
    formula.hidden = 0;
  }
  if (amend) amend(formula);
  attend(formula, outputs[0]);
}

Tolerance group_query_rounding(const Call& call, Arrays inputs, const Sizes& sizes) {
  const auto of = [&](double (*measure)(const Array&), std::string_view name, double otherwise) {
    const Array* array = array_named(call, inputs, name);
    return array != nullptr ? measure(*array) : otherwise;
  };
  const bool rotates = call.flag("do_rotary");
  const double turn = rotates ? std::hypot(of(root_mean_square, "cos_cache", 0),
                                           of(root_mean_square, "sin_cache", 0))
                              : 1;
  const double query = root_mean_square(*inputs[0]);
  const double key = of(root_mean_square, "k_norm_weight", of(root_mean_square, "key", query));
  return rounding(
      call, sizes, scale_of(call, sizes),
      {.q = turn * of(root_mean_square, "q_norm_weight", query),
       .k = std::max(
           {turn * key, of(root_mean_square, "past_key", 0), of(root_mean_square, "key_cache", 0)}),
       .v = std::max({of(largest_finite, "value", largest_finite(*inputs[0])),
                      of(largest_finite, "past_value", 0), of(largest_finite, "value_cache", 0)}),
       .bias = largest_bias(array_named(call, inputs, "attention_bias")),
       .prepared = rotates || call.input_named("q_norm_weight")});
}

}  // namespace wgk::attention
