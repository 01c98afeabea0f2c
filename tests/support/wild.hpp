// Seeded problems whose points and weights span many orders of magnitude.
#pragma once

#include "support/clouds.hpp"

namespace testing {

enum class Wildness {
  tame,
  far_pair,
  far_point,
  heavy_tails,
  twin_tails,
  far_clusters,
  duplicates
};

/// A cloud problem under one rule, and an epsilon on the scale of its typical costs.
struct WildCloud {
  Wildness wildness = Wildness::tame;
  Clouds clouds;
  Metric metric = Metric::squared_euclidean;
  double offset = 0;
  /// With the cloud's costs as a matrix.
  Instance instance;
  double epsilon = 0;
};

/// Has up to `most_points` on a side, and sometimes far fewer on the other.
WildCloud draw_wild_cloud(Generator& generator, int most_points, RuleKind kind);

/// Equal, random, or spread over many decades; they sum to 1.
Eigen::VectorXd draw_wild_weights(Generator& generator, int size);

}  // namespace testing

CATCH_REGISTER_ENUM(testing::Wildness, testing::Wildness::tame, testing::Wildness::far_pair,
                    testing::Wildness::far_point, testing::Wildness::heavy_tails,
                    testing::Wildness::twin_tails, testing::Wildness::far_clusters,
                    testing::Wildness::duplicates)
