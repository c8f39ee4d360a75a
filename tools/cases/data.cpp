#include "cases/data.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <numbers>

#include "cases/random_values.h"
#include "core/dtype.h"
#include "core/parallel.h"
#include "core/text.h"

namespace wgk {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// JavaScript writes large integers as strings, so that they keep every bit.
template <class Integer>
Integer digits_from(const Field& value) {
  const std::string digits = value.json().is_string() ? value.string() : value.json().dump();
  const char* last = std::to_address(digits.end());
  Integer parsed = 0;
  if (std::from_chars(digits.data(), last, parsed) != std::from_chars_result{last, std::errc{}}) {
    value.unexpected(text("an integer from {} to {}", std::numeric_limits<Integer>::min(),
                          std::numeric_limits<Integer>::max()));
  }
  return parsed;
}

Int integer_from(const Field& value, DType dtype) {
  const Json& json = value.json();
  if (json.is_boolean()) return Int{value.boolean()};
  if (dtype == DType::uint64 && !json.is_number_float()) {
    return static_cast<Int>(digits_from<std::uint64_t>(value));
  }
  const Int integer = json.is_string() ? digits_from<Int>(value) : value.integer();
  if (dtype == DType::int64) return integer;
  const std::size_t bits = dtype == DType::boolean ? 1 : bits_of(dtype);
  const Int values = Int{1} << std::min<std::size_t>(bits, 62);
  const Int least = is_signed_integer(dtype) ? -values / 2 : 0;
  if (integer < least || integer >= least + values) value.unexpected(text("a {} value", dtype));
  return integer;
}

void set_element(Array& array, Int index, const Field& value) {
  if (is_float(array.dtype())) {
    array.set_real(index, real_from(value));
  } else {
    array.set_integer(index, integer_from(value, array.dtype()));
  }
}

Field value_list(const Field& data, const Json& file) {
  const Field values = data.at("values");
  if (values.json().is_array()) return values;
  if (!values.json().is_object()) values.unexpected("a list, or a $ref");
  const Field reference = values.at("$ref");
  const std::string target = reference.string();
  constexpr std::string_view kPrefix = "#/fixtureArrays/";
  if (!target.starts_with(kPrefix)) reference.unexpected(text("{}NAME", kPrefix));
  const Field fixture = Field(file).at("fixtureArrays").at(target.substr(kPrefix.size()));
  if (!fixture.json().is_array()) fixture.unexpected("a list");
  return fixture;
}

Array from_list(const Field& list, DType dtype) {
  Array array({.dtype = dtype, .shape = {std::ssize(list.json())}});
  Int index = 0;
  for (const Json& item : list.json()) {
    try {
      set_element(array, index, Field(item));
    } catch (const Error&) {
      // Only a wrong element is worth the cost of naming.
      set_element(array, index, Field(item, text("{}[{}]", list.where(), index)));
    }
    ++index;
  }
  return array;
}

Array repeated(const Array& pattern, const TensorType& type) {
  Array array(type);
  parallel_for(array.size(), 10, [&](Int begin, Int end) {
    for (Int i = begin; i < end; ++i) array.set_integer(i, pattern.integer(i % pattern.size()));
  });
  return array;
}

Array constant(const Field& value, const TensorType& type) {
  Array one({.dtype = type.dtype});
  set_element(one, 0, value);
  return repeated(one, type);
}

/// std::sin differs between platforms in its last bit.
double sine(double angle) {
  const double x = std::remainder(angle, 2 * std::numbers::pi);
  double sum = 1;
  for (int n = 22; n > 0; n -= 2) sum = 1 - sum * x * x / (n * (n + 1));
  return x * sum;
}

double cosine(double angle) { return sine(angle + std::numbers::pi / 2); }

Array waves(const Field& data, const TensorType& type) {
  const double sin_step = data.number_or("sinStep", 0.13);
  const double cos_step = data.number_or("cosStep", 0.29);
  const double scale = data.number_or("scale", 1);
  const double offset = data.number_or("offset", 0);
  return filled(type, [&](Int index) {
    const auto i = static_cast<double>(index);
    return scale * (sine((i + 1) * sin_step) + 0.67 * cosine((i + 3) * cos_step)) + offset;
  });
}

Array rotary_table(const Field& data, const TensorType& type, double (*of_angle)(double)) {
  const double start = data.number_or("thetaStart", 0);
  const double step = data.at("thetaStep").number();
  return filled(type, [&](Int i) { return of_angle(start + static_cast<double>(i) * step); });
}

Array linspace(const Field& data, const TensorType& type) {
  const double start = data.at("start").number();
  const double end = data.at("end").number();
  const auto steps = static_cast<double>(std::max<Int>(type.size() - 1, 1));
  return filled(type,
                [&](Int i) { return start + (end - start) * static_cast<double>(i) / steps; });
}

void expect_floats(const Field& asking, const TensorType& type) {
  if (!is_float(type.dtype)) refuse("{} needs a float dtype, not {}", asking.where(), type.dtype);
}

Array cycle(const Field& data, const CaseTensor& tensor, const Json& file) {
  const TensorType& type = tensor.type;
  const Field list = value_list(data, file);
  if (list.json().empty() && type.size() > 0) return listed_values(data, tensor, file);
  Array array = repeated(from_list(list, type.dtype), type);
  const std::optional<Field> count = data.find("nanCount");
  if (!count) return array;
  expect_floats(*count, type);
  const std::optional<Field> start = data.find("nanStart");
  const Int first = std::clamp<Int>(start ? start->integer() : 0, 0, type.size());
  const Int end = first + std::clamp<Int>(count->integer(), 0, type.size() - first);
  for (Int i = first; i < end; ++i) array.set_real(i, kNaN);
  return array;
}

Array from_data(const Field& data, const CaseTensor& tensor, const Json& file) {
  const TensorType& type = tensor.type;
  const std::string kind = data.at("kind").string();
  if (kind == "values") return listed_values(data, tensor, file);
  if (kind == "cycle") return cycle(data, tensor, file);
  if (kind == "constant") return constant(data.at("value"), type);
  if (kind == "fillFloat32") return waves(data, type);
  if (kind == "linspace") return linspace(data, type);
  if (kind == "rotaryCos") return rotary_table(data, type, cosine);
  if (kind == "rotarySin") return rotary_table(data, type, sine);
  if (kind != "negativeInfinity") {
    data.at("kind").unexpected(
        "values, constant, cycle, fillFloat32, linspace, negativeInfinity, rotaryCos or rotarySin");
  }
  expect_floats(data, type);
  return filled(type, [](Int) { return -kInfinity; });
}

Array linear_mod(const Field& field, const TensorType& type, const Distribution& distribution) {
  const auto fallback = static_cast<double>(
      distribution.kind == Distribution::Kind::indices ? distribution.size : 1024);
  const double mod = field.number_or("mod", fallback);
  const double step = field.number_or("step", 1);
  const double offset = field.number_or("offset", 0);
  if (mod <= 0 && type.size() > 0) field.at("mod").unexpected("a positive number");
  return filled(type,
                [&](Int i) { return std::fmod(static_cast<double>(i) * step + offset, mod); });
}

/// From `min` up to, but not including, `max`.
Array in_range(const Field& field, const TensorType& type, std::uint64_t seed, bool whole) {
  const double low = field.number_or("min", 0);
  const double high = field.at("max").number();
  if (high < low) field.at("max").unexpected(text("at least min, which is {}", low));
  return filled(type, [&](Int i) {
    const double value = low + uniform(seed, i) * (high - low);
    return whole ? std::floor(value) : value;
  });
}

Array from_distribution(const Field& field, const TensorType& type,
                        const Distribution& distribution, std::uint64_t seed) {
  const std::optional<Field> named = field.find("dist");
  const std::string dist = named ? named->string() : "";
  if (dist == "empty") return Array(type);
  if (dist == "constant") return constant(field.at("value"), type);
  if (dist == "linearMod") return linear_mod(field, type, distribution);
  if (dist == "q4pair") return random_values(type, {}, seed);
  if (named && dist != "normal" && dist != "uniform" && dist != "randint") {
    named->unexpected("normal, uniform, randint, constant, linearMod, q4pair or empty");
  }
  if (dist != "normal" && field.find("max")) {
    return in_range(field, type, seed, dist == "randint" || !is_float(type.dtype));
  }
  const bool shaped = named || field.find("scale") || field.find("offset");
  if (!shaped || dist == "randint" || distribution.kind == Distribution::Kind::indices) {
    return random_values(type, distribution, seed);
  }
  const double scale = field.number_or("scale", 1);
  const double offset = field.number_or("offset", 0);
  if (dist != "uniform")
    return filled(type, [&](Int i) { return normal(seed, i) * scale + offset; });
  const std::optional<Field> has_sign = field.find("signed");
  const double low = has_sign && has_sign->boolean() ? -1 : 0;
  return filled(type, [&](Int i) { return (low + (1 - low) * uniform(seed, i)) * scale + offset; });
}

}  // namespace

std::optional<double> non_finite(const Json& json) {
  if (!json.is_string()) return std::nullopt;
  if (json == "NaN") return kNaN;
  if (json == "Infinity") return kInfinity;
  if (json == "-Infinity") return -kInfinity;
  return std::nullopt;
}

double real_from(const Field& value) {
  if (value.json().is_number()) return value.number();
  if (const std::optional<double> special = non_finite(value.json())) return *special;
  value.unexpected(R"(a number, "NaN", "Infinity" or "-Infinity")");
}

Array listed_values(const Field& holder, const CaseTensor& tensor, const Json& file) {
  const TensorType& type = tensor.type;
  const Field list = value_list(holder, file);
  if (std::ssize(list.json()) != type.size()) {
    refuse("{} has {} values, but shape {} needs {}.", tensor.field.where(), list.json().size(),
           type.shape, type.size());
  }
  return repeated(from_list(list, type.dtype), type);
}

std::optional<Array> written_values(const CaseTensor& tensor, const Json& file) {
  const std::optional<Field> data = tensor.field.find("data");
  return data ? std::optional(from_data(*data, tensor, file)) : std::nullopt;
}

Array input_values(const CaseTensor& tensor, const Json& file, const Distribution& distribution,
                   std::uint64_t seed) {
  if (std::optional<Array> written = written_values(tensor, file)) return *std::move(written);
  if (const std::optional<Field> own = tensor.field.find("seed")) {
    seed = static_cast<std::uint64_t>(own->integer());
  }
  Array array = from_distribution(tensor.field, tensor.type, distribution, seed);
  const std::optional<Field> specials = tensor.field.find("wgkSpecials");
  if (specials && specials->boolean() && !distribution.finite) scatter_specials(array, seed);
  return array;
}

}  // namespace wgk
