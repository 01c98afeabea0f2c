#pragma once

#include <cstddef>
#include <cstdint>

#include "kantor/detail/gibbs/cloud_accelerator.hpp"
#include "kantor/detail/gibbs/kernel.hpp"
#include "kantor/detail/sinkhorn/tuning.hpp"
#include "kantor/solve.hpp"
#include "support/generate.hpp"
#include "support/thresholds.hpp"

namespace testing {

/// Within its scope, Sinkhorn treats a few dozen points as it does many thousands.
class LargeSinkhornPaths {
 public:
  explicit LargeSinkhornPaths(Generator& generator)
      : per_point_(generator.chance(0.5) ? 4 : 64),
        unsampled_(kantor::detail::tuning::most_unsampled_points, generator.chance(0.8) ? 16 : 512),
        midpoints_(kantor::detail::midpoint::Kernel::preference, generator.chance(0.5) ? 1e4 : 1) {}

 private:
  using Cloud = kantor::detail::CloudKernel;
  using Gibbs = kantor::detail::GibbsKernel;

  std::int64_t per_point_;
  Lowered<int> unsampled_;
  Lowered<double> midpoints_;
  Lowered<std::int64_t> stored_{kantor::detail::most_stored_entries, 1024};
  Lowered<std::int64_t> per_coordinate_{kantor::detail::stored_entries_per_coordinate, 0};
  Lowered<std::int64_t> doubles_{kantor::detail::tuning::most_entries_in_doubles, 0};
  Lowered<int> tiled_{kantor::detail::CloudAccelerator::fewest_points, 8};
  Lowered<std::int64_t> listed_{Cloud::listed_entries, 0};
  Lowered<std::int64_t> listed_per_point_{Cloud::listed_per_point, per_point_};
  Lowered<int> step_{Cloud::sampling_step, 2};
  Lowered<std::size_t> borrowed_{Gibbs::small_memory, 1024};
  Lowered<std::int64_t> words_{Gibbs::small_words, 0};
  Lowered<std::int64_t> words_per_point_{Gibbs::words_per_point, per_point_};
};

}  // namespace testing
