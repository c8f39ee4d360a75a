// Multiplying float32 values very near 1 rounds down more often than up, and over millions of them
// that shows. So a thread also keeps its drift, |product| - 1, which is precise just there.
alias Bits = {% if ACROSS == 4 %}vec4u{% else %}u32{% endif %};

fn drift_by(drift: Total, factor: Total) -> Total {
  return fma(drift, abs(factor), abs(factor) - 1.0);
}

fn drifted(drift: Total, loaded: Loaded, inside: Inside) -> Total {
  {% if ALONG == 4 %}
  let x = {% if RAGGED %}select(Loaded(1.0), loaded, inside){% else %}loaded{% endif %};
  let next = drift_by(drift_by(drift_by(drift_by(drift, x.x), x.y), x.z), x.w);
  {% else %}
  let next = drift_by(drift, loaded);
  {% endif %}
  return {% if RAGGED %}next{% else %}select(drift, next, inside){% endif %};
}

// The drift is lost once a product strays far from 1, so it counts only where the two agree.
fn without_bias(product: Total, drift: Total, factors: u32) -> Total {
  let small = bitcast<Bits>(abs(drift)) < Bits(bitcast<u32>(1.0f / 16.0f));
  let agrees = abs(abs(product) - 1.0 - drift) <= Total(f32(factors) * 0x1p-23f);
  // Rounded to the grid below 1 first, so that ties go to even, as in unbiased_product.
  return select(product, sign(product) * (1.0 + round(drift * 0x1p24f) * 0x1p-24f), small & agrees);
}

// What biases a product is the tiny term that breaks each tie. Added last, it breaks none.
fn unbiased_product(a: Total, b: Total) -> Total {
  let a_drift = abs(a) - 1.0;
  let b_drift = abs(b) - 1.0;
  let small = max(bitcast<Bits>(abs(a_drift)), bitcast<Bits>(abs(b_drift))) < Bits(bitcast<u32>(1.0f / 16.0f));
  return select(a * b, sign(a * b) * ((abs(a) + b_drift) + a_drift * b_drift), small);
}

{% if SUBGROUPS %}
// Very near 1, by the series of the logarithm and the exponential.
fn unbiased_subgroup_product(mine: f32) -> f32 {
  let drift = abs(mine) - 1.0;
  let t = subgroupAdd(drift - drift * drift / 2.0);
  let series = 1.0 + t * (1.0 + t / 2.0 * (1.0 + t / 3.0 * (1.0 + t / 4.0)));
  let product = subgroupMul(mine);
  let small = subgroupMax(bitcast<u32>(abs(drift))) < bitcast<u32>(0x1p-11f);
  return select(product, sign(product) * series, small);
}
{% endif %}
