#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

#include "kantor/backends.hpp"
#include "kantor/detail/cost/stored.hpp"
#include "kantor/detail/gibbs/cloud_accelerator.hpp"
#include "kantor/detail/gibbs/row_operator.hpp"
#include "kantor/detail/problem/sample.hpp"
#include "kantor/detail/sinkhorn/dual.hpp"
#include "kantor/detail/sinkhorn/rule.hpp"
#include "kantor/detail/sinkhorn/tuning.hpp"

namespace kantor::detail {

/// Guesses the potentials of a large problem: has an `Engine` solve a small sample of it roughly,
/// and gives every target its best response to the sample's sources. A start that is a few epsilons
/// off, and not tens, saves building the kernel again.
///
/// Where passes skip far pairs, the sample is a quarter of the points, or less where they crowd,
/// and has a guess of its own. Each level then starts at an epsilon that leaves a point only so
/// many partners. Coarse-to-fine scaling is from Schmitzer (2019); the sampling is ours.
template <class Engine>
class EntropicMultiscaleStart {
 public:
  /// By what factor epsilon may be below the one at which a solve would start without a guess.
  static double head_start(const CostRows& cost, const GibbsOperator& kernel) {
    if (kernel.local_dimension() == 0) return tuning::epsilon_ratio;
    const double finer =
        std::max(std::min(cost.rows(), cost.cols()) / (2.0 * tuning::most_unsampled_points()), 1.0);
    return tuning::epsilon_ratio * std::pow(finer, 2.0 / std::max(kernel.local_dimension(), 2));
  }

  /// Sets `x`, which is as in `Iterate`, at the rule's present epsilon. Returns false, and leaves
  /// it alone, if there is no guess worth having. `tail` is as in `EpsilonScaling`.
  bool make(const CostRows& cost, GibbsOperator& kernel, const EntropicRule& rule, double tail,
            int threads, Array<double>& x) {
    // Where the entropy's reference decides the mass, a sample is another problem.
    const bool scales = rule.problem().balanced() ||
                        (rule.entropy() == Entropy::relative && !rule.regularised_slack());
    if (!scales || cost.sparse() ||
        std::min(cost.rows(), cost.cols()) <= tuning::most_unsampled_points())
      return false;
    const bool local = kernel.local_dimension() > 0;
    local ? draw_near(cost, rule) : draw_few(cost, rule.problem());
    const double rough = local ? tuning::local_sample_tolerance : tuning::sample_tolerance;
    const Iterate* const found =
        solve_sample(cost, rule.epsilon(), tail > 0 ? tuning::settled_tail : rough, tail, threads);
    if (found == nullptr) return false;

    alpha_.assign(cost.rows(), -infinity);
    for (int k = 0; k < sample_.rows.size(); ++k) {
      alpha_[sample_.rows[k]] =
          found->u[k] + found->w() + rule.epsilon() * std::log(sample_.problem.source.weights[k]);
    }
    kernel.column_softmins(alpha_, rule.epsilon(), guess_);
    for (int j = 0; j < cost.cols(); ++j) guess_[j] = rule.target.respond(j, guess_[j]).potential;

    const auto [lowest, highest] = std::minmax_element(guess_.begin(), guess_.end());
    if (!(*highest - *lowest < (local ? far_away : tuning::widest_guess * rule.epsilon())))
      return false;
    x = guess_;
    x.push_back(found->w());
    return true;
  }

 private:
  void draw_near(const CostRows& cost, const EntropicRule& rule) {
    const double widest = tuning::widest_run * rule.epsilon();
    const bool many =
        std::min(cost.rows(), cost.cols()) > panel_width * tuning::most_unsampled_points() / 2;
    if (!many || !sample_.draw_panels(*cost.cloud(), rule.problem(), widest))
      sample_.draw(cost, rule.problem(), {.widest = widest});
  }

  void draw_few(const CostRows& cost, const Problem& problem) {
    const int most_points = tuning::most_unsampled_points();
    sample_.draw(cost, problem);
    while (sample_.rows.size() * sample_.cols.size() > std::int64_t{most_points} * most_points &&
           std::min(sample_.rows.size(), sample_.cols.size()) > most_points / 2) {
      with_subset(cost, sample_.rows, sample_.cols,
                  [&](const CostRows& part) { smaller_.draw(part, sample_.problem); });
      for (int& i : smaller_.rows) i = sample_.rows[i];
      for (int& j : smaller_.cols) j = sample_.cols[j];
      std::swap(sample_, smaller_);
    }
  }

  const Iterate* solve_sample(const CostRows& cost, double epsilon, double tolerance, double tail,
                              int threads) {
    if (!engine_) engine_ = std::make_unique<Engine>();

    const Sinkhorn options{.epsilon = epsilon,
                           .tolerance = tolerance,
                           .max_iterations = cost.cloud() != nullptr ? tuning::cloud_sample_sweeps
                                                                     : tuning::sample_sweeps,
                           .threads = threads};
    const Iterate* solved = nullptr;
    const auto solve = [&](const CostRows& part, GibbsOperator& kernel) {
      solved = engine_->solve_roughly(part, kernel, sample_.problem, options, tail);
    };
    const auto solve_by_rows = [&](const CostRows& part) {
      RowOperator kernel(part, threads, {}, &kernel_);
      solve(part, kernel);
    };
    try {
      with_subset(cost, sample_.rows, sample_.cols, [&](const CostRows& part) {
        if (worth_storing(part, 0)) return solve_by_rows(StoredRows(part, threads, stored_));
        if (part.cloud() == nullptr || !CloudAccelerator::suits(*part.cloud()))
          return solve_by_rows(part);
        solve(part, *CloudAccelerator::operator_for(*part.cloud(), threads));
      });
    } catch (const InvalidInput&) {
      return nullptr;  // A sample can overflow where the whole does not.
    }
    return solved;
  }

  Sample sample_, smaller_;
  CostStore stored_;
  RowOperator::Memory kernel_;
  std::unique_ptr<Engine> engine_;
  Array<double> alpha_, guess_;
};

}  // namespace kantor::detail
