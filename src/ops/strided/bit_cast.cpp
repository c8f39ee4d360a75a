// BitCast is a copy, because the graph's rewrites take a view to keep its input's values.

#include <algorithm>

#include "core/dtype.h"
#include "core/rng.h"
#include "core/text.h"
#include "ops/compose.h"
#include "ops/strided/strided.h"

namespace wgk::strided {
namespace {

std::vector<TensorType> infer(const Call& call) {
  const TensorType& x = call.inputs[0];
  const DType to = parse_dtype(call.string("to"));
  if (bits_of(to) != bits_of(x.dtype)) {
    refuse("to is {}; expected a dtype of {} bits, as the input's {} has", to, bits_of(x.dtype),
           x.dtype);
  }
  return {{to, x.shape}};
}

void plan(Planner& planner) {
  const Slot y = planner.output();
  const Shape flat{y.size()};
  compose(planner, "Expand", {{"shape", flat}}, {planner.input(0).as(y.dtype).shaped(flat)}, {y});
}

Sample sample(const Op& op, Rng& rng) {
  const DType from = rng.pick(op.dtypes);
  std::vector<DType> targets = all_dtypes();
  std::erase_if(targets,
                [&](DType to) { return bits_of(to) != bits_of(from) || to == DType::boolean; });
  return {.attributes = {{"to", std::string(name_of(rng.pick(targets)))}},
          .inputs = {{from, rng.shape(rng.between(0, 3), 3000)}}};
}

}  // namespace

Op bit_cast_op() {
  return {.name = "BitCast",
          .family = "strided",
          .inputs = {{"input"}},
          .outputs = {"output"},
          .attributes = {{.name = "to", .kind = AttributeKind::dtype, .required = true}},
          .dtypes = all_dtypes(),
          .infer = infer,
          .reference =
              [](const Call&, Arrays inputs, std::span<Array> outputs) {
                std::ranges::copy(inputs[0]->bytes(), outputs[0].bytes().begin());
              },
          .sample = sample,
          .variants = {{.name = "composed", .summary = "copies the bytes", .plan = plan}}};
}

}  // namespace wgk::strided
