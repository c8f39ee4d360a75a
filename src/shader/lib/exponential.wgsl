// Exponentials, logarithms and what is built on them. WGSL's own may be off by hundreds of units
// in the last place, so each argument is first brought near zero, where they are not.
const LN_2 = 0.693147181;
const LOG2_E = 1.44269504;

// e^a * 2^shift
fn exp_scaled(a: f32, shift: i32) -> f32 {
  let x = select(with_sign_of(100.0, a), a, is_within(a, 100.0));
  let n = round(x * LOG2_E);
  // The first part of ln 2 is short enough that its product with n is exact.
  let rest = fma(n, 2.12194440e-4, fma(n, -0.693359375, x));
  return keep_nan(a, times_power_of_two(exp(rest), i32(n) + shift));
}

fn real_exp(a: f32) -> f32 { return exp_scaled(a, 0); }

fn exp_minus_one(a: f32) -> f32 {
  var series = 1.0;
  {% for i in range(7) %}
  series = fma(series, a * (1.0 / {{ 8 - i }}.0), 1.0);
  {% endfor %}
  return select(real_exp(a) - 1.0, a * series, is_within(a, 0.5));
}

// 1 + q/3 + q^2/5 + ...: atanh(s) / s for q = s^2, and atan(s) / s for q = -s^2.
fn arc_series(q: f32) -> f32 {
  var series = 1.0 / 17.0;
  {% for i in range(8) %}
  series = fma(series, q, 1.0 / {{ 15 - 2 * i }}.0);
  {% endfor %}
  return series;
}

fn log_near_one(offset: f32) -> f32 {
  let s = offset / (2.0 + offset);
  return 2.0 * s * arc_series(s * s);
}

// For a positive normal a = m * 2^n, with m within a factor of sqrt(2) of 1: n and ln m.
fn split_log(a: f32) -> vec2f {
  let n = (bitcast<i32>(a) - 0x3f3504f3) >> 23u;
  return vec2f(f32(n), log_near_one(bitcast<f32>(bitcast<i32>(a) - (n << 23u)) - 1.0));
}

fn real_log(a: f32) -> f32 {
  let parts = split_log(a);
  let result = select(select(a, flip_sign(infinity(), SIGN_BIT), is_tiny(a)), fma(parts.x, LN_2, parts.y), is_normal(a));
  return select(result, not_a_number(), real_less(a, 0.0));
}

fn log_one_plus(a: f32) -> f32 { return select(real_log(1.0 + a), log_near_one(a), is_within(a, 0.5)); }

// a^b for a positive normal a and a finite b.
fn positive_power(a: f32, b: f32) -> f32 {
  let parts = split_log(a);
  let small = b * (parts.y * LOG2_E);
  let estimate = b * (parts.x + parts.y * LOG2_E);
  if (!is_within(estimate, 150.0)) { return select(0.0, infinity(), sign_bit(estimate) == 0u); }
  // The leading bits of b times the exponent of a are exact, and so is taking n from them.
  let leading = real_from(bitcast<u32>(b) & 0xffffff00u);
  let n = round(estimate);
  return times_power_of_two(exp2(fma(leading, parts.x, -n) + fma(b - leading, parts.x, small)), i32(n));
}

// As C's pow.
fn real_power(a: f32, b: f32) -> f32 {
  if (real_equal(b, 2.0)) { return a * a; }
  if (real_equal(b, 0.0) || real_equal(a, 1.0)) { return 1.0; }
  let whole = !is_within(b, 0x1p23f) || b == floor(b);
  if (!are_ordered(a, b) || (!whole && is_normal(a) && sign_bit(a) != 0u)) { return not_a_number(); }
  let base = real_abs(a);
  var result = 1.0;
  if (!is_normal(a) || is_infinite(b)) {
    let grows = is_within(a, 1.0) == (sign_bit(b) != 0u);
    result = select(select(0.0, infinity(), grows), 1.0, real_equal(base, 1.0));
  } else if (whole && b > 0.0 && b <= 32.0) {
    // By squaring, so that 10^3 is exactly 1000.
    var square = base;
    for (var rest = u32(b); rest > 0u; rest /= 2u) {
      result = select(result, result * square, rest % 2u == 1u);
      square *= square;
    }
  } else if (b == 0.5) {
    result = real_sqrt(base);
  } else {
    result = positive_power(base, b);
  }
  let odd = whole && is_within(b, 0x1p24f) && (i32(b) & 1) == 1;
  return flip_sign(result, select(0u, sign_bit(a), odd));
}

fn real_sinh(a: f32) -> f32 {
  let t = exp_minus_one(real_abs(a));
  return with_sign_of(select(exp_scaled(real_abs(a), -1), 0.5 * (t + t / (t + 1.0)), is_within(a, 20.0)), a);
}

fn real_cosh(a: f32) -> f32 { return exp_scaled(a, -1) + exp_scaled(-a, -1); }

fn real_tanh(a: f32) -> f32 {
  let t = exp_minus_one(-2.0 * real_abs(a));
  return with_sign_of(select(keep_nan(a, 1.0), t / (t + 2.0), is_within(a, 10.0)), a);
}

// ln(a + r) for a >= 1 and r close to a, or `near` where a * a cannot overflow.
fn log_of_double(a: f32, near: f32) -> f32 { return select(real_log(a) + LN_2, log_one_plus(near), is_within(a, 0x1p20f)); }

fn real_asinh(a: f32) -> f32 {
  let x = real_abs(a);
  return with_sign_of(log_of_double(x, x + x * x / (1.0 + sqrt(fma(x, x, 1.0)))), a);
}

fn real_acosh(a: f32) -> f32 {
  let t = a - 1.0;
  return select(not_a_number(), log_of_double(a, t + real_sqrt(t * (a + 1.0))), real_at_most(1.0, a));
}

fn real_atanh(a: f32) -> f32 {
  let x = real_abs(a);
  return with_sign_of(0.5 * log_one_plus(real_divide(2.0 * x, 1.0 - x)), a);
}

fn real_sigmoid(a: f32) -> f32 {
  let t = real_exp(-real_abs(a));
  return keep_nan(a, select(1.0, t, sign_bit(a) != 0u) / (1.0 + t));
}

fn real_softplus(a: f32) -> f32 { return real_max(a, 0.0) + log_one_plus(real_exp(-real_abs(a))); }

// 1 - erf(|a|), to within 4e-8: the polynomial is a weighted minimax fit of its logarithm.
fn erf_complement(a: f32) -> f32 {
  let t = real_from(min(magnitude_bits(a), bitcast<u32>(8.0f)));
  var p = fma(-3.70974e-5, t, 3.79374187e-4);
  p = fma(p, t, -1.28219249e-3);
  p = fma(p, t, -1.09885522e-3);
  p = fma(p, t, 2.8520994e-2);
  p = fma(p, t, -0.148593995);
  p = fma(p, t, -0.918395177);
  p = fma(p, t, -1.62790987);
  return exp2(p * t);
}

fn real_erf(a: f32) -> f32 {
  let q = a * a;
  let series = 1.0 - q * (1.0 / 3.0 - q * (1.0 / 10.0 - q * (1.0 / 42.0 - q * (1.0 / 216.0 - q * (1.0 / 1320.0)))));
  return select(keep_nan(a, with_sign_of(1.0 - erf_complement(a), a)), 1.12837917 * a * series, is_within(a, 0.5));
}

fn real_gelu(a: f32) -> f32 {
  let tail = 0.5 * erf_complement(a * 0.707106781);
  return a * select(1.0 - tail, tail, sign_bit(a) != 0u);
}

// (1 + tanh(z)) / 2 is the sigmoid of 2z. Its error shows only where the result is next to zero.
fn real_gelu_tanh(a: f32) -> f32 {
  let x = real_from(min(magnitude_bits(a), bitcast<u32>(16.0f)));
  let t = exp2(x * fma(x * x, -0.10294324, -2.3022082));
  return a * (select(1.0, t, sign_bit(a) != 0u) / (1.0 + t));
}
