#include "ops/matmul/epilogue.h"

#include "ops/elementwise/fusion.h"

namespace wgk::matmul {

Access result_access(const Matmul& p) {
  return vec4_if(p.y.column == 1 && p.n % 4 == 0 && (!p.epilogue || p.epilogue->allows_vec4));
}

void add_epilogue(Dispatch& dispatch, Planner& planner, const Matmul& p, const Slot& target,
                  Access access) {
  dispatch.writes("y", target, access)
      .set("Y_VEC4", access == Access::vec4)
      .set("EPILOGUE", p.epilogue ? p.epilogue->shader : "")
      .uniform("m", p.m)
      .uniform("n", p.n)
      .uniform("y_row", p.y.row)
      .uniform("y_column", p.y.column);
  if (p.epilogue) {
    p.epilogue->bind(planner, dispatch, access);
    return;
  }
  elementwise::set_activation(dispatch, p.activation, p.activation_constants);
  dispatch.set("BIAS", p.bias.has_value()).uniform_real("alpha", p.alpha);
  if (p.bias) {
    Shape sizes = p.bias_batch.sizes;
    Shape strides = sizes.empty() ? Shape() : p.bias_batch.strides[0];
    // Axes come in pairs, which halves the pipelines that ranks take.
    if (sizes.size() % 2 == 1) {
      sizes.push_back(1);
      strides.push_back(0);
    }
    dispatch.reads("c", planner.input(p.bias_input))
        .set("BIAS_RANK", std::ssize(sizes))
        .uniforms_for("c_size", sizes)
        .uniforms_for("c_batch", strides)
        .uniform("c_row", p.bias->row)
        .uniform("c_column", p.bias->column)
        .uniform_real("beta", p.beta);
  }
}

Matmul without_epilogue(Matmul p) {
  p.alpha = 1;
  p.bias.reset();
  p.activation.clear();
  p.epilogue.reset();
  return p;
}

}  // namespace wgk::matmul
