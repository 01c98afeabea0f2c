#pragma once

#include <memory>
#include <optional>

#include "kantor/detail/cost/stored.hpp"
#include "kantor/detail/gromov/active_set.hpp"
#include "kantor/detail/gromov/implicit/product.hpp"
#include "kantor/detail/gromov/implicit/shortlisted_pairs.hpp"
#include "kantor/detail/simplex/engine.hpp"

namespace kantor::detail {

/// An implicit product takes less time than one pass over its gradient, so it is made anew.
template <>
class RunningProduct<ImplicitModel> {
 public:
  using Memory = CostStore;

  RunningProduct(const ImplicitModel& model, int threads, Memory& memory)
      : model_(&model), threads_(threads), store_(&memory), product_(model) {}

  [[nodiscard]] ImplicitProduct& product() { return product_; }
  void forget() {}
  void move_to(const PlanEntries& plan, const Marginals& /*marginals*/, double /*harmless*/) {
    product_.assign(plan);
  }

  const CostRows& gradient() {
    stored_.reset();
    rows_ = product_.gradient();
    const bool searched =
        rows_->finder() != nullptr ||
        (rows_->cloud() != nullptr && SimplexEngine::prefers_points(*rows_, model_->problem));
    if (searched || rows_->sparse() || !worth_storing(*rows_, rows_->dimension())) return *rows_;
    return stored_.emplace(*rows_, threads_, *store_);
  }

  /// Whether the last gradient is one that the simplex must read whole, many times over.
  [[nodiscard]] bool wants_shortlist() const {
    return rows_->entries() >= tuning::fewest_pairs_to_shortlist() && !rows_->sparse() &&
           rows_->finder() == nullptr;
  }
  /// For potentials that answer the last gradient.
  void shortlist(const Potentials& potentials, const PlanEntries& plan) {
    shortlist_.emplace(stored_ ? *stored_ : *rows_, potentials.g, plan, threads_);
  }
  /// As `gradient`, on the shortlisted pairs alone.
  const CostRows& shortlisted_gradient() {
    stored_.reset();
    rows_ = product_.gradient();
    shortlist_->price(*rows_, threads_);
    return *shortlist_;
  }

  double measure(const PlanEntries& vertex, const ActiveSet& plan, Array<double>& overlaps) const {
    ImplicitProduct own(*model_);
    own.assign(vertex);
    overlaps.resize(plan.size());
    for (int k = 0; k < plan.size(); ++k) overlaps[k] = own.inner(plan.atom(k).entries);
    return own.inner(vertex) / 2;
  }

 private:
  const ImplicitModel* model_;
  int threads_;
  CostStore* store_;
  ImplicitProduct product_;
  std::shared_ptr<const CostRows> rows_;
  std::optional<StoredRows> stored_;
  std::optional<ShortlistedPairs> shortlist_;
};

}  // namespace kantor::detail
