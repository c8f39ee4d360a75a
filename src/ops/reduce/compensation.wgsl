// Multiplying float32 values very near 1 rounds down more often than up, and over millions of them
// that shows. So a thread also keeps a compensation, |product| - 1, which is precise there.
alias Bits = {% if ACROSS == 4 %}vec4u{% else %}u32{% endif %};

fn advance(compensation: Total, factor: Total) -> Total {
  return fma(compensation, abs(factor), abs(factor) - 1.0);
}

fn compensate(compensation: Total, loaded: Loaded, inside: Inside) -> Total {
  {% if ALONG == 4 %}
  let x = {% if UNALIGNED %}select(Loaded(1.0), loaded, inside){% else %}loaded{% endif %};
  let next = advance(advance(advance(advance(compensation, x.x), x.y), x.z), x.w);
  {% else %}
  let next = advance(compensation, loaded);
  {% endif %}
  return {% if UNALIGNED %}next{% else %}select(compensation, next, inside){% endif %};
}

// The compensation is lost once a product strays far from 1: it counts only where the two agree.
fn without_bias(product: Total, compensation: Total, factors: u32) -> Total {
  let small = bitcast<Bits>(abs(compensation)) < Bits(bitcast<u32>(1.0f / 16.0f));
  let agrees = abs(abs(product) - 1.0 - compensation) <= Total(f32(factors) * 0x1p-23f);
  // Rounded to the grid below 1 first, so that ties go to even, as in unbiased_product.
  return select(product, sign(product) * (1.0 + round(compensation * 0x1p24f) * 0x1p-24f), small & agrees);
}

// What biases a product is the tiny term that breaks each tie. Added last, it breaks none.
fn unbiased_product(a: Total, b: Total) -> Total {
  let a_excess = abs(a) - 1.0;
  let b_excess = abs(b) - 1.0;
  let small = max(bitcast<Bits>(abs(a_excess)), bitcast<Bits>(abs(b_excess))) < Bits(bitcast<u32>(1.0f / 16.0f));
  return select(a * b, sign(a * b) * ((abs(a) + b_excess) + a_excess * b_excess), small);
}

{% if SUBGROUPS %}
// Very near 1, by the series of the logarithm and the exponential.
fn unbiased_subgroup_product(mine: f32) -> f32 {
  let excess = abs(mine) - 1.0;
  let t = subgroupAdd(excess - excess * excess / 2.0);
  let series = 1.0 + t * (1.0 + t / 2.0 * (1.0 + t / 3.0 * (1.0 + t / 4.0)));
  let product = subgroupMul(mine);
  let small = subgroupMax(bitcast<u32>(abs(excess))) < bitcast<u32>(0x1p-11f);
  return select(product, sign(product) * series, small);
}
{% endif %}
