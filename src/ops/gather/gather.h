#pragma once

#include <vector>

#include "core/op.h"
#include "core/plan.h"

namespace wgk::gather {

// The scatters share all of this but the variants.

std::size_t axis_of(const Call& call);

/// The contract of indices along `axis`.
void check_axis_indices(const Call& call);
/// Of those that have the data's rank, and each name one element.
void check_element_indices(const Call& call);

/// Indices whose last axis holds tuples, each of which names a slice.
struct Tuples {
  Int count = 0;
  Int per_batch = 0;
  /// Of the axes that a tuple indexes.
  Shape sizes;
  /// Elements in a slice.
  Int slice = 0;
  /// The shape of all the named slices together.
  Shape selection;
};
/// Refuses indices that do not fit the data.
Tuples tuples_of(const Call& call);

/// For references: element `i` of the indices, as a position on an axis of `size`.
Int position(const Call& call, const Array& indices, Int i, Int size);
/// The number of each element or slice of the data that the indices name, in their order.
std::vector<Int> named_elements(const Call& call, const Array& indices);
std::vector<Int> named_slices(const Call& call, const Array& indices);

Sample sample_elements(const Op& op, Rng& rng);
/// With at least `shortest` indices in a tuple.
Sample sample_tuples(const Op& op, Rng& rng, Int shortest);
Distribution index_distribution(const Call& call);

/// What origin.wgsl needs.
void describe_origins(Dispatch& dispatch, const Call& call);
/// What named_slice.wgsl needs.
void read_tuples(Dispatch& dispatch, const Slot& indices, const Tuples& tuples);

/// Dispatches `shader`, which includes runs.wgsl, for an output of runs of `slice` elements.
Dispatch& copy_slices(Planner& planner, std::string shader, Int slice);

Op reverse_sequence_op();

/// For GatherElements.
std::vector<Variant> variants();
/// For Gather.
Variant slices_variant();
/// For GatherND.
Variant tuples_variant();

}  // namespace wgk::gather
