#include <algorithm>

#include "ops/rotary/rotary.h"

namespace wgk::rotary {
namespace {

constexpr Int kThreads = 128;

/// The name that the dispatch reads `slot` by. Packed heads share one binding.
std::string bound_once(Dispatch& dispatch, const std::string& name, const Slot& slot, bool wide) {
  const auto same = std::ranges::find_if(dispatch.bindings, [&](const Binding& binding) {
    return binding.slot.kind == slot.kind && binding.slot.index == slot.index;
  });
  if (same != dispatch.bindings.end()) return same->name;
  dispatch.reads(name, slot, vec4_if(wide));
  return name;
}

}  // namespace

Heads heads_first(const Slot& slot, const Extent& extent) {
  const Int head = extent.positions * extent.features;
  return {.slot = slot, .batch = extent.heads * head, .head = head, .position = extent.features};
}

Heads positions_first(const Slot& slot, const Extent& extent, Int width, Int offset) {
  return {.slot = slot,
          .offset = offset,
          .batch = extent.positions * width,
          .head = extent.features,
          .position = width};
}

bool is_wide(Int features, const std::optional<Rotation>& rotation) {
  return features % 4 == 0 && (!rotation || rotation->pairs % (rotation->interleaved ? 2 : 4) == 0);
}

void set_strides(Dispatch& dispatch, const std::string& name, const Heads& heads) {
  dispatch.uniform(name + "_offset", heads.offset)
      .uniform(name + "_batch", heads.batch)
      .uniform(name + "_head", heads.head)
      .uniform(name + "_position", heads.position);
}

void bind_source(Dispatch& dispatch, const std::string& name, const Source& source, bool wide) {
  dispatch.set(name + ".tensor", bound_once(dispatch, name, source.heads.slot, wide))
      .set(name + ".name", name)
      .set(name + ".biased", source.bias.has_value())
      .set(name + ".normalized", source.norm.has_value())
      .set(name + ".rotated", source.rotated)
      .set("WIDE", wide);
  set_strides(dispatch, name, source.heads);
  if (source.bias) {
    dispatch.reads(name + "_bias", *source.bias, vec4_if(wide))
        .uniform(name + "_bias", source.bias_offset);
  }
  if (source.norm) {
    dispatch.reads(name + "_norm", *source.norm, vec4_if(wide))
        .uniform_real(name + "_epsilon", source.epsilon);
  }
}

void bind_rotation(Dispatch& dispatch, const Rotation& rotation, bool wide) {
  const Access access = vec4_if(wide && !rotation.interleaved);
  dispatch.reads("cos", rotation.cos, access)
      .reads("sin", rotation.sin, access)
      .set("INTERLEAVED", rotation.interleaved)
      .set("WHOLE_ROWS", rotation.whole_rows)
      .uniform("pairs", rotation.pairs);
}

void place(Planner& planner, const Placement& placement, const std::optional<Rotation>& rotation) {
  const Extent& extent = placement.extent;
  if (extent.size() == 0) return;
  const Source& from = placement.from;
  const std::optional<Rotation> turns = from.rotated ? rotation : std::nullopt;
  const Int starts = from.heads.offset | from.heads.head | from.heads.position | from.bias_offset;
  const bool wide = is_wide(extent.features, turns) && starts % 4 == 0;
  const Int width = wide ? 4 : 1;

  Dispatch& dispatch =
      planner.dispatch("rotary/place.wgsl", kThreads, ceil_div(extent.size() / width, kThreads));
  bind_source(dispatch, "x", from, wide);
  set_strides(dispatch, "y", placement.to);
  dispatch.writes("y", placement.to.slot, vec4_if(wide))
      .set("LENGTHS", placement.last_positions.has_value())
      .set("PLACES", placement.places.has_value())
      .set("IDS", turns && turns->ids)
      .uniform("items", extent.size() / width)
      .uniform("units", extent.features / width)
      .uniform("features", extent.features)
      .uniform("rows", extent.positions)
      .uniform("heads", extent.heads)
      .uniform("given_rows", placement.given)
      .uniform("start", placement.start)
      .uniform("longest", placement.longest)
      .uniform("appends", placement.appends)
      .uniform("table_batch", turns ? turns->batch_rows : 0);
  if (placement.last_positions) dispatch.reads("lengths", *placement.last_positions);
  if (placement.places) dispatch.reads("places", *placement.places);
  if (turns) bind_rotation(dispatch, *turns, wide);
  if (turns && turns->ids) {
    dispatch.checks_indices = true;
    dispatch.reads("ids", *turns->ids)
        .uniform("ids_batch", turns->consecutive ? 0 : extent.positions)
        .uniform("ids_row", turns->consecutive ? 0 : 1)
        .uniform("positions", turns->rows);
  }
}

}  // namespace wgk::rotary
