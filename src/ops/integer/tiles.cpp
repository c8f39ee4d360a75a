// Plans tiles.wgsl, and the copies that bring operands into a layout that it reads.

#include "core/dtype.h"
#include "ops/elementwise/fusion.h"
#include "ops/integer/product.h"

namespace wgk::integer {
namespace {

/// Elements in a vec4u. Tiles are loaded in these, along K.
constexpr Int kVector = 16;
constexpr Int kPackThreads = 256;

/// A square tile. Each thread loads four vectors of it for each step along K.
struct Tile {
  Int side = 0;
  Int k = 0;

  [[nodiscard]] Int threads() const { return 2 * side * k / kVector / 4; }
  /// Of both operands, with one more in each line to spread the lines over the banks.
  [[nodiscard]] Int vectors() const { return 2 * side * (k / kVector + 1); }
  /// With a vector for each line's terms.
  [[nodiscard]] Int bytes(Int tile_vectors) const { return (tile_vectors + 2 * side) * kVector; }
};

Tile tile_of(Int side) { return {.side = side, .k = side == 32 ? 128 : 64}; }

/// The largest that leaves no core idle, and is not mostly padding.
Tile choose_tile(Planner& planner, const Product& p) {
  const Capabilities& device = planner.device();
  const auto suits = [&](const Tile& tile) {
    const Int tiles = count(p.batch.sizes) * ceil_div(p.m, tile.side) * ceil_div(p.n, tile.side);
    return tiles >= device.cores() && 2 * std::min(p.m, p.n) > tile.side &&
           tile.bytes(tile.vectors()) <= device.limits.workgroup_bytes;
  };
  // A software adapter takes seconds to compile the largest, and gains nothing from it.
  Int side = device.kind == AdapterKind::software ? 64 : 128;
  while (side > 32 && !suits(tile_of(side))) side /= 2;
  return tile_of(planner.tunable("TILE", side));
}

/// A tensor seen as [any, k, lines].
struct Stored {
  Slot slot;
  Int lines = 0;
  Int k = 0;
};

/// As lines of whole vectors along K. They are filled up with the input `filler`, or else `byte`.
Slot as_vectors(Planner& planner, const Stored& x, Int byte,
                const std::optional<PerLine>& filler = {}) {
  // A binding cannot be empty.
  if (x.slot.bytes == 0) return planner.scratch(DType::uint32, 4);
  if (x.lines == 1 && x.k % kVector == 0) return x.slot.as(DType::uint32);
  const Int in_line = ceil_div(x.k, kVector);
  const Int vectors = x.slot.size() / x.k * in_line;
  const Slot packed = planner.scratch(DType::uint32, 4 * vectors);
  Dispatch& dispatch =
      planner.dispatch("integer/pack.wgsl", kPackThreads, ceil_div(vectors, kPackThreads));
  if (filler) dispatch.reads("filler", planner.input(filler->input).as(DType::uint8));
  dispatch.reads("x", x.slot.as(DType::uint8))
      .writes("y", packed, Access::vec4)
      .set("FILLER", filler.has_value())
      .uniform("lines", x.lines)
      .uniform("k", x.k)
      .uniform("in_line", in_line)
      .uniform("byte", byte);
  return packed;
}

/// What the tiles take for zero, once they have made the elements signed.
Int signed_zero(const Slot& slot) { return slot.dtype == DType::uint8 ? 0x80 : 0; }

Dispatch& add_tiles(Planner& planner, const Product& p, const Slot& b, const Slot& y,
                    const Tile& tile) {
  const bool convolution = !p.window.empty();
  const bool in_place = !convolution && p.n % 4 == 0 && b.bytes > 0;
  const Slot a = planner.input(p.a.input);
  const Slot a_vectors = as_vectors(planner, {a, p.taps(), p.k}, signed_zero(a));
  Slot b_words = b.as(DType::uint32);
  if (convolution) {
    b_words =
        as_vectors(planner, {b, count(each(p.window, &WindowAxis::input)), p.k}, 0, p.b.zero_point);
  } else if (!in_place) {
    b_words = as_vectors(planner, {b, p.n, p.k}, signed_zero(b));
  }
  const Int down = ceil_div(p.m, tile.side);
  const Int across = ceil_div(p.n, tile.side);
  const Int vectors = p.taps() * ceil_div(p.k, kVector);

  Dispatch& dispatch =
      planner.dispatch("integer/tiles.wgsl", tile.threads(), count(p.batch.sizes) * down * across);
  dispatch.workgroup_bytes = tile.bytes(tile.vectors());
  add_zero_points(dispatch, planner, p);
  add_batch(dispatch, p);
  if (convolution) add_window(dispatch, p.window);
  const bool scaled = is_float(y.dtype);
  if (scaled && p.a.scale && p.b.scale) {
    add_per_line(dispatch, "a_scale", planner.input(p.a.scale->input), *p.a.scale);
    add_per_line(dispatch, "b_scale", planner.input(p.b.scale->input), *p.b.scale);
    if (p.bias) dispatch.reads("bias", planner.input(*p.bias));
    elementwise::set_activation(dispatch, p.activation);
    if (p.activation.empty()) dispatch.uniform("zero", 0);
  }
  return dispatch.reads("a", a_vectors, Access::vec4)
      .reads("b", b_words, vec4_if(!in_place))
      .writes("y", y, vec4_if(p.n % 4 == 0))
      .set("TILE", tile.side)
      .set("SLOTS", tile.k / kVector)
      .set("TILE_VECTORS", tile.vectors())
      .set("B_LAYOUT", convolution ? "patches" : (in_place ? "rows" : "columns"))
      .set("PACKED_DOT", planner.device().packed_dot)
      .set("SCALED", scaled)
      .set("BIAS", scaled && p.bias)
      .set("Y_VEC4", p.n % 4 == 0)
      // A patch is filled up with its zero point, so the filling counts among its elements.
      .uniform("k", convolution ? vectors * kVector : p.k)
      .uniform("vectors", vectors)
      .uniform("vectors_in_tap", ceil_div(p.k, kVector))
      .uniform("tiles_down", down)
      .uniform("tiles_across", across);
}

}  // namespace

std::vector<Tunable> tile_tunables() { return {{.name = "TILE", .values = {32, 64, 128}}}; }

void add_dot_tiles(Planner& planner, const Product& p, const Slot& b, const Slot& y) {
  add_tiles(planner, p, b, y, choose_tile(planner, p)).set("TENSOR", false);
}

void add_tensor_tiles(Planner& planner, const Product& p, const Slot& b, const Slot& y) {
  const Tile tile = choose_tile(planner, p);
  const MatrixShape matrix = planner.device().int8_matrix.value_or(MatrixShape{});
  const Int subgroups = tile.threads() / planner.device().subgroup_size;
  const Int down = Int{1} << static_cast<unsigned>(log2_of(subgroups) / 2);
  const Int across = subgroups / down;
  require(down * matrix.m <= tile.side && across * matrix.n <= tile.side,
          "the tile has fewer matrices than subgroups");
  const Int vectors = std::max(tile.vectors(), down * matrix.m * (tile.side / 4 + 1));
  Dispatch& dispatch = add_tiles(planner, p, b, y, tile);
  dispatch.uses_matrices = true;
  dispatch.workgroup_bytes = tile.bytes(vectors);
  dispatch.set("TENSOR", true)
      .set("TILE_VECTORS", vectors)
      .set("PART_M", tile.side / down)
      .set("PART_N", tile.side / across)
      .set("MATRIX_M", matrix.m)
      .set("MATRIX_N", matrix.n)
      .set("MATRIX_K", matrix.k);
}

}  // namespace wgk::integer
