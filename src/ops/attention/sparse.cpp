// Microsoft's SparseAttention: GroupQueryAttention, in which each head sees only the blocks of keys
// that its layout lists.

#include <algorithm>
#include <cmath>

#include "ops/attention/group_query.h"
#include "ops/attention/sequences.h"

namespace wgk::attention {
namespace {

constexpr std::string_view kOffsets = "block_row_indices";
constexpr std::string_view kEntries = "block_col_indices";
constexpr std::string_view kKeyLengths = "key_total_sequence_lengths";
constexpr Int kMaskThreads = 128;

/// With GroupQueryAttention's defaults for the attributes that this operator lacks.
Call as_group_query(Call call) {
  static const Op plain = group_query_op();
  for (const AttributeSpec& spec : plain.attributes) {
    if (spec.fallback) call.attributes.emplace(spec.name, *spec.fallback);
  }
  return call;
}

/// Square matrices of blocks, as compressed sparse rows.
struct Layouts {
  Int count = 0;
  Int side = 0;
  Int entries = 0;
  Int block_size = 0;
};

Layouts layouts_of(const Call& call) {
  const Shape& offsets = type_named(call, kOffsets)->shape;
  const Shape& entries = type_named(call, kEntries)->shape;
  const Int heads = call.integer("num_heads");
  if (offsets.size() != 2 || entries.size() != 2 || offsets[0] == 0 || heads % offsets[0] != 0) {
    refuse("{} is {} and {} is {}; expected two axes each, the first a divisor of the {} heads",
           kOffsets, offsets, kEntries, entries, heads);
  }
  expect_type(call, kOffsets, {DType::int32, offsets});
  expect_type(call, kEntries, {DType::int32, {offsets[0], entries[1]}});
  const Int size = call.integer("sparse_block_size");
  if (size != 16 && size != 32 && size != 64 && size != 128) {
    refuse("sparse_block_size is {}; expected 16, 32, 64 or 128", size);
  }
  return {offsets[0], offsets[1] - 1, entries[1], size};
}

Sizes sparse_sizes(const Call& call) {
  const Sizes sizes = group_query_sizes(as_group_query(call));
  const Layouts layouts = layouts_of(call);
  if (sizes.keys > layouts.side * layouts.block_size) {
    refuse("{} is {}, but {} covers only {} positions", kTotal, sizes.keys, kOffsets,
           layouts.side * layouts.block_size);
  }
  return sizes;
}

std::vector<TensorType> infer_sparse(const Call& call) {
  sparse_sizes(call);
  return infer_group_query(as_group_query(call));
}

Attention lower_sparse(Planner& planner) {
  const Layouts layouts = layouts_of(planner.call());
  Attention a = lower_group_query(planner, as_group_query(planner.call()));
  const Sizes& sizes = a.sizes;
  const Int columns = ceil_div(sizes.keys, layouts.block_size);
  const Int rows = std::min(ceil_div(sizes.queries - 1, layouts.block_size) + 1, columns);
  const Slot blocks = planner.scratch(DType::uint32, sizes.batches * sizes.heads * rows * columns);
  const Slot last = planner.scratch(DType::int32, sizes.batches);
  a.blocks = {.slot = blocks, .size = layouts.block_size, .rows = rows, .columns = columns};
  a.lengths = {.kind = Lengths::Kind::last, .slot = last};

  const auto input = [&](std::string_view name) {
    return slot_named(planner, name).value_or(Slot{});
  };
  Dispatch& dispatch = planner.dispatch("attention/block_mask.wgsl", kMaskThreads,
                                        ceil_div(blocks.size(), kMaskThreads));
  dispatch.checks_indices = true;
  // No entry is read where there is none, but a binding cannot be empty.
  dispatch.reads("lengths", input(kKeyLengths))
      .reads("offsets", input(kOffsets))
      .reads("entries", input(layouts.entries > 0 ? kEntries : kOffsets))
      .writes("blocks", blocks)
      .writes("last", last)
      .uniform("heads", sizes.heads)
      .uniform("queries", std::max<Int>(sizes.queries, 1))
      .uniform("keys", sizes.keys)
      .uniform("rows", rows)
      .uniform("columns", columns)
      .uniform("size", layouts.block_size)
      .uniform("layouts", layouts.count)
      .uniform("side", layouts.side)
      .uniform("entries", layouts.entries);
  return a;
}

/// Whether a layout lists each block in one of its rows.
std::vector<bool> listed_in(const Call& call, Arrays inputs, Int layout, Int row) {
  const Layouts layouts = layouts_of(call);
  const auto offset = [&](Int at, Int most) {
    const Int given =
        array_named(call, inputs, kOffsets)->integer(layout * (layouts.side + 1) + at);
    return rotary::checked_position(call, given, most + 1);
  };
  std::vector<bool> listed(std::size_t(layouts.side));
  const Int end = offset(row + 1, layouts.entries);
  for (Int i = offset(row, end); i < end; ++i) {
    const Int entry = array_named(call, inputs, kEntries)->integer(layout * layouts.entries + i);
    listed[std::size_t(rotary::checked_position(call, entry, layouts.side))] = true;
  }
  return listed;
}

void sparse_reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Layouts layouts = layouts_of(call);
  const Sizes sizes = sparse_sizes(call);
  const Array& lengths = *array_named(call, inputs, kKeyLengths);
  const auto line_of = [&](Int batch, Int head, Int query) {
    const Int position = std::max<Int>(lengths.integer(batch) - sizes.queries, 0) + query;
    return position / layouts.block_size * layouts.count + head % layouts.count;
  };
  std::vector<std::vector<bool>> lines(std::size_t(layouts.side * layouts.count));
  group_query_reference(as_group_query(call), inputs, outputs, [&](Formula& formula) {
    for (Int i = 0; i < sizes.batches * sizes.queries * layouts.count; ++i) {
      const Int token = i / layouts.count;
      const Int line = line_of(token / sizes.queries, i, token % sizes.queries);
      std::vector<bool>& listed = lines[std::size_t(line)];
      if (listed.empty())
        listed = listed_in(call, inputs, line % layouts.count, line / layouts.count);
    }
    formula.sees = [&, causal = formula.sees](const Pair& p) {
      return causal(p) && lines[std::size_t(line_of(p.batch, p.head, p.query))]
                               [std::size_t(p.key / layouts.block_size)];
    };
  });
}

Sample sample_sparse(const Op& op, Rng& rng) {
  const DType dtype = rng.pick(op.dtypes);
  Sizes sizes = sample_sizes(rng);
  sizes.queries = std::max<Int>(sizes.queries, 1);
  const Int total = sizes.queries + sizes.new_keys;
  const Int size = rng.pick<Int>({16, 16, 32, 64});
  const Int side = ceil_div(total, size) + rng.between(0, 1);
  const Int layouts = rng.pick<Int>({1, sizes.kv_heads, sizes.heads});
  const bool rotates = rng.one_in(2);
  Sample call{.attributes = {{"num_heads", sizes.heads},
                             {"kv_num_heads", sizes.kv_heads},
                             {"sparse_block_size", size},
                             {std::string(kTotal), Shape{total}},
                             {"do_rotary", Int{rotates}},
                             {"rotary_interleaved", Int{rotates && rng.one_in(3)}},
                             {std::string(kOutputCount), Int{3}}}};
  const bool packed = rng.one_in(2);
  const Int all_heads = sizes.heads + (packed ? 2 * sizes.kv_heads : 0);
  call.inputs = {{dtype, {sizes.batches, sizes.queries, all_heads * sizes.features}}};
  const auto add_two = [&](bool given, const Shape& shape) {
    add_input(call, given, {dtype, shape});
    add_input(call, given, {dtype, shape});
  };
  add_two(!packed, joined_shape(sizes.k(sizes.queries)));
  add_two(true, shape_of(sizes.k(total + rng.size(40))));
  add_input(call, true, {DType::int32, {layouts, side + 1}});
  add_input(call, true, {DType::int32, {layouts, side * rng.between(1, side)}});
  add_input(call, false, {});
  add_input(call, true, {DType::int32, {sizes.batches}});
  add_two(rotates, {total, sizes.features / 2});
  return call;
}

Distribution sparse_distribution(const Call& call, std::size_t input) {
  const std::string_view name = input_name(call, input);
  const Layouts layouts = layouts_of(call);
  if (name == kOffsets) return starts_distribution(layouts.side, layouts.entries);
  if (name == kEntries) return {Distribution::Kind::positions, layouts.side};
  if (name != kKeyLengths) return group_query_distribution(call, input);
  return {.element = [total = double(scalar_attribute(call, kTotal))](Int i, double draw) {
    return i == 0 ? total : 1 + std::floor(draw * total);
  }};
}

}  // namespace

Op sparse_op() {
  using enum AttributeKind;
  constexpr InputKind kOptional = InputKind::optional;
  return completed({.name = "SparseAttention",
                    .domain = kMicrosoft,
                    .inputs = {{"query"},
                               {"key", kOptional},
                               {"value", kOptional},
                               {"past_key"},
                               {"past_value"},
                               {kOffsets},
                               {kEntries},
                               {kTotal, InputKind::attribute},
                               {kKeyLengths},
                               {"cos_cache", kOptional},
                               {"sin_cache", kOptional}},
                    .outputs = {"output", "present_key", "present_value"},
                    .attributes = {{.name = "num_heads", .required = true},
                                   {.name = "kv_num_heads", .required = true},
                                   {.name = "sparse_block_size", .required = true},
                                   {.name = kTotal, .kind = integers, .required = true},
                                   {"scale", real},
                                   {"do_rotary", flag, Int{0}},
                                   {"rotary_interleaved", flag, Int{0}},
                                   {kOutputCount, integer, Int{1}}},
                    .infer = infer_sparse,
                    .reference = ForTools<Reference>(sparse_reference),
                    .rounding =
                        [](const Call& call, Arrays inputs) {
                          return group_query_rounding(call, inputs, sparse_sizes(call));
                        },
                    .sample = sample_sparse,
                    .distribution = sparse_distribution},
                   {.sizes = sparse_sizes, .lower = lower_sparse});
}

}  // namespace wgk::attention
