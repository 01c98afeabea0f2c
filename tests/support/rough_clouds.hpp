// Small problems between clouds with the features that trouble the exact methods for large ones.
#pragma once

#include <cstdint>

#include "kantor/detail/cost/stored.hpp"
#include "kantor/detail/simplex/multiscale_start.hpp"
#include "support/clouds.hpp"
#include "support/thresholds.hpp"

namespace testing {

/// The instance's matrix holds the cloud's own costs, to the last bit.
struct RoughClouds {
  Clouds points;
  Metric metric;
  double offset;
  Instance instance;

  [[nodiscard]] kantor::PointCloud<> cloud() const { return {points.x, points.y, metric, offset}; }
};

/// Draws a layout and a metric, and then outliers, heavy tails in the points and in the weights,
/// empty points, and the rule's parameters over many decades.
RoughClouds draw_rough_clouds(Generator& generator, int rows, int cols, int dimension,
                              RuleKind kind);

/// While this lives, a few dozen points go the way of a million: the cost is not stored, starts
/// come from cells or nested samples, pairs from shortlists and from trees, and the basis is
/// dynamic.
class AsIfLarge {
  Lowered<std::int64_t> stored_{kantor::detail::most_stored_entries, 0};
  Lowered<std::int64_t> stored_by_points_{kantor::detail::stored_entries_per_coordinate, 0};
  Lowered<std::int64_t> stored_sample_{kantor::detail::tuning::most_stored_sample, 0};
  WithoutTables tables_;
  Lowered<int> multiscale_{kantor::detail::tuning::fewest_points_for_multiscale, 6};
  Lowered<int> search_{kantor::detail::pairs_per_search, 0};
  Lowered<int> all_pairs_{kantor::detail::tuning::few_pairs, 16};
  Lowered<int> warm_start_{kantor::detail::tuning::most_pairs_without_warm_start, 16};
  Lowered<int> shortlist_{kantor::detail::tuning::shortlist_pairs, 4};
  Lowered<int> saving_{kantor::detail::tuning::least_shortlist_saving, 1};
  Lowered<int> dynamic_{kantor::detail::tuning::steps_per_dynamic_pivot, 0};
  Lowered<std::int64_t> conversion_{kantor::detail::tuning::steps_to_convert_node, 1};
  Lowered<std::int64_t> flat_{kantor::detail::tuning::fewest_flat_pairs, 16};
  Lowered<std::int64_t> solid_{kantor::detail::tuning::fewest_solid_pairs, 16};
  Lowered<int> cells_{kantor::detail::tuning::first_cell_points, 2};
  Lowered<int> cell_pairs_{kantor::detail::tuning::pairs_from_cost, 1};
  Lowered<int> component_{kantor::detail::tuning::small_component, 12};
  Lowered<int> cuts_{kantor::detail::tuning::fewest_points_for_cuts, 0};
  Lowered<int> settled_{kantor::detail::tuning::settled_pivots, 1};
};

}  // namespace testing
