#include "ops/product/epilogue.h"

#include "ops/elementwise/fusion.h"

namespace wgk::product {

Step result_step(const Product& p) { return quads_if(p.y.column == 1 && p.n % 4 == 0); }

void add_epilogue(Dispatch& dispatch, const Planner& planner, const Product& p,
                  const Slot& target) {
  const bool bias_quads = result_step(p) == Step::quad && p.bias && p.bias->column == 1;
  elementwise::set_activation(dispatch, p.activation);
  dispatch.writes("y", target, result_step(p))
      .set("Y_QUADS", result_step(p) == Step::quad)
      .set("BIAS", p.bias.has_value())
      .set("BIAS_QUADS", bias_quads)
      .uniform("m", p.m)
      .uniform("n", p.n)
      .uniform("y_row", p.y.row)
      .uniform("y_column", p.y.column)
      .uniform_real("alpha", p.alpha);
  if (p.bias) {
    dispatch.reads("c", planner.input(2), quads_if(bias_quads))
        .set("BIAS_RANK", std::ssize(p.bias_batch.sizes))
        .uniforms_for("c_size", p.bias_batch.sizes)
        .uniforms_for("c_batch", p.bias_batch.sizes.empty() ? Shape() : p.bias_batch.strides[0])
        .uniform("c_row", p.bias->row)
        .uniform("c_column", p.bias->column)
        .uniform_real("beta", p.beta);
  }
}

Product without_epilogue(Product p) {
  p.alpha = 1;
  p.bias.reset();
  p.activation.clear();
  return p;
}

}  // namespace wgk::product
