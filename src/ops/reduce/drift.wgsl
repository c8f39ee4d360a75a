// Multiplying float32 values very near 1 rounds down more often than up, and over millions of them
// that shows. So a thread also keeps its drift, |product| - 1, which is precise just there.
alias Bits = {% if ACROSS == 4 %}vec4u{% else %}u32{% endif %};

fn drift_by(drift: Total, factor: Total) -> Total {
  return fma(drift, abs(factor), abs(factor) - 1.0);
}

fn drifted(drift: Total, loaded: Loaded, inside: bool) -> Total {
  {% if ALONG == 4 %}
  let next = drift_by(drift_by(drift_by(drift_by(drift, loaded.x), loaded.y), loaded.z), loaded.w);
  {% else %}
  let next = drift_by(drift, loaded);
  {% endif %}
  return select(drift, next, inside);
}

// The drift is lost once a product strays far from 1, so it counts only where the two agree.
fn without_bias(product: Total, drift: Total, factors: u32) -> Total {
  let small = bitcast<Bits>(abs(drift)) < Bits(bitcast<u32>(1.0f / 16.0f));
  let agrees = abs(abs(product) - 1.0 - drift) <= Total(f32(factors) * 0x1p-23f);
  return select(product, sign(product) * (1.0 + drift), small & agrees);
}
