#include <algorithm>
#include <array>
#include <cmath>

#include "ops/suppress/suppress.h"

namespace wgk::suppress {
namespace {

/// Along one axis. In float32, as ONNX Runtime has it, since a rounding may decide a box's fate.
struct Span {
  float least = 0;
  float most = 0;
};
using Box = std::array<Span, 2>;

Box box_at(const Array& boxes, Int index, bool centred) {
  Box box;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto a = float(boxes.real(4 * index + Int(axis)));
    const auto b = float(boxes.real(4 * index + Int(axis) + 2));
    box.at(axis) = centred ? Span{a - b / 2, a + b / 2} : Span{std::min(a, b), std::max(a, b)};
  }
  return box;
}

float intersection_over_union(const Box& a, const Box& b) {
  const auto area = [](const Box& box) {
    return (box[0].most - box[0].least) * (box[1].most - box[1].least);
  };
  float both = 1;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const float side =
        std::min(a.at(axis).most, b.at(axis).most) - std::max(a.at(axis).least, b.at(axis).least);
    if (side <= 0) return 0;
    both *= side;
  }
  return both / (area(a) + area(b) - both);
}

std::vector<Int> kept_of(const Suppression& s, Arrays inputs, Int list) {
  const auto score = [&](Int index) { return inputs[1]->real(list * s.boxes + index); };
  std::vector<Int> order;
  for (Int index = 0; index < s.boxes; ++index) {
    if (!s.score_threshold || score(index) > *s.score_threshold) order.push_back(index);
  }
  std::ranges::stable_sort(order, [&](Int a, Int b) {
    return !std::isnan(score(b)) && (std::isnan(score(a)) || score(a) > score(b));
  });
  std::vector<Int> kept;
  std::vector<Box> boxes;
  for (const Int index : order) {
    if (std::ssize(kept) == s.most_kept) break;
    const Box box = box_at(*inputs[0], list / s.classes * s.boxes + index, s.centred);
    const auto hides = [&](const Box& other) {
      return intersection_over_union(box, other) > s.iou_threshold;
    };
    if (std::ranges::any_of(boxes, hides)) continue;
    kept.push_back(index);
    boxes.push_back(box);
  }
  return kept;
}

}  // namespace

void reference(const Call& call, Arrays inputs, std::span<Array> outputs) {
  const Suppression s = describe(call);
  std::vector<Int> rows;
  for (Int list = 0; s.most_kept > 0 && list < s.lists(); ++list) {
    for (const Int index : kept_of(s, inputs, list)) {
      rows.insert(rows.end(), {list / s.classes, list % s.classes, index});
    }
  }
  const Int found = std::ssize(rows) / 3;
  if (!call.has(kCount)) rows = {found};
  if (std::ssize(rows) != outputs[0].size())
    refuse_count(call.op->name, call.integer(kCount), found);
  for (std::size_t i = 0; i < rows.size(); ++i) outputs[0].set_integer(Int(i), rows[i]);
}

}  // namespace wgk::suppress
