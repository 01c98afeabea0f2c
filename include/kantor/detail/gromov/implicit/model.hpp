#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "kantor/detail/cost/passes.hpp"
#include "kantor/detail/gromov/implicit/operators.hpp"
#include "kantor/detail/gromov/model.hpp"

namespace kantor::detail {

inline double least_cost(const CostRows& cost, int threads) {
  Array<double> zeros;
  zeros.resize(cost.cols());
  Array<double> minima;
  RowPasses(cost, threads).row_minima(zeros, minima);
  return *std::min_element(minima.begin(), minima.end());
}

/// The feature cost M of a fused problem, read where it lies. The members mean what those of
/// `FeatureCost` do.
class ImplicitFeatures {
 public:
  ImplicitFeatures() = default;
  /// `rows` may be null.
  ImplicitFeatures(std::shared_ptr<const CostRows> rows, int threads) : rows_(std::move(rows)) {
    if (!present()) return;
    const std::optional<double> floor = rows_->known_floor();
    least_ = floor ? *floor : least_cost(*rows_, threads);
  }

  [[nodiscard]] bool present() const { return rows_ != nullptr; }
  /// No cost is lower.
  [[nodiscard]] double least() const { return least_; }
  [[nodiscard]] double at(int i, int j) const { return present() ? rows_->at(i, j) : 0; }
  [[nodiscard]] const std::shared_ptr<const CostRows>& rows() const { return rows_; }

 private:
  std::shared_ptr<const CostRows> rows_;
  double least_ = 0;
};

/// A Gromov problem under the squared loss whose gradient is never stored.
///
/// Either one structure has a low rank, and then so has the gradient: that side is the *thin* one
/// and the other the *wide* one. Or both are sparse, and then so is the gradient at a sparse plan,
/// but for a term for each point. The structures must outlive the model.
struct ImplicitModel : GromovObjective {
  const StructureOperator &first, &second;
  /// One of those two, or null if both are `StoredStructure`s.
  const LowRankStructure* thin = nullptr;
  ImplicitFeatures features;
  /// Those of the true structures, in which a 0 is exact.
  Marginals diagonals = {};
  Numbering numbering = {};

  [[nodiscard]] bool sources_thin() const { return thin == &first; }
  [[nodiscard]] const StructureOperator& wide() const { return sources_thin() ? second : first; }

  /// For a model without a thin side.
  [[nodiscard]] const StoredStructure& graph(Side side) const {
    return static_cast<const StoredStructure&>(side == Side::sources ? first : second);
  }

  /// As in `StructurePair`.
  [[nodiscard]] int directions() const { return first.symmetric() && second.symmetric() ? 1 : 2; }
  [[nodiscard]] double self_loss(int i, int j) const {
    const double difference = diagonals.source[i] - diagonals.target[j];
    return difference * difference;
  }
};

/// All that the tensor product of a plan P depends on, where one side is thin with the factor V.
struct Projection {
  Marginals marginals;
  /// P V or P' V, with a row for each point of the wide side.
  ThinMatrix sums;

  Projection() = default;
  Projection(const ImplicitModel& model, const PlanEntries& plan)
      : sums(model.sources_thin() ? model.m() : model.n(), model.thin->rank()) {
    marginals.read(plan, model.n(), model.m());
    Pace pace;
    for (const auto& [i, j, mass] : plan) {
      pace.add(sums.cols());
      const auto [wide, thin] = model.sources_thin() ? std::pair{j, i} : std::pair{i, j};
      sums.add_to_row(wide, mass, model.thin->factor().row(thin));
    }
  }

  /// Becomes that of (1 - step) P + step R, where `other` is that of R.
  void move_towards(const Projection& other, double step) {
    marginals.move_towards(other.marginals, step);
    sums.blend(1 - step, step, other.sums);
  }
};

}  // namespace kantor::detail
