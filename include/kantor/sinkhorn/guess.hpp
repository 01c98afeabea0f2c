#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

#include "kantor/cost/sample.hpp"
#include "kantor/cost/stored.hpp"
#include "kantor/sinkhorn/cloud_operator.hpp"
#include "kantor/sinkhorn/dual.hpp"
#include "kantor/sinkhorn/options.hpp"
#include "kantor/sinkhorn/row_operator.hpp"
#include "kantor/sinkhorn/rule.hpp"

namespace kantor::detail {

/// A problem starts from a sample if both sides have more points than this.
inline constexpr Threshold<int> most_unsampled_points{512};

/// Guesses the potentials of a large problem: has an `Engine` solve a small sample of it roughly,
/// and gives every target its best response to the sample's sources. A start that is a few epsilons
/// off, and not tens, saves building the kernel again.
///
/// Where passes skip far pairs, the sample is a quarter of the points and has a guess of its own.
/// Each level then starts at an epsilon that leaves a point only so many partners.
template <class Engine>
class EntropicGuess {
 public:
  /// By what factor epsilon may be below the one at which a solve would start without a guess.
  static double head_start(const CostRows& cost, const GibbsOperator& kernel) {
    if (kernel.local_dimension() == 0) return 4;
    const double finer =
        std::max(std::min(cost.rows(), cost.cols()) / (2.0 * most_unsampled_points()), 1.0);
    return 4 * std::pow(finer, 2.0 / std::max(kernel.local_dimension(), 2));
  }

  /// Sets `x`, which is as in `Iterate`, at the rule's present epsilon. Returns false, and leaves
  /// it alone, if there is no guess worth having.
  bool make(const CostRows& cost, GibbsOperator& kernel, const EntropicRule& rule, int threads,
            Array<double>& x) {
    // Where the entropy's reference decides the mass, a sample is another problem.
    const bool scales = rule.problem().balanced() ||
                        (rule.entropy() == Entropy::relative && !rule.regularised_slack());
    if (!scales || cost.sparse() || std::min(cost.rows(), cost.cols()) <= most_unsampled_points())
      return false;
    const bool local = kernel.local_dimension() > 0;
    local ? sample_.draw(cost, rule.problem(), widest_run * rule.epsilon())
          : draw_few(cost, rule.problem());
    const Iterate* const found = solve_sample(cost, rule.epsilon(), local ? 0.002 : 0.02, threads);
    if (found == nullptr) return false;

    alpha_.assign(cost.rows(), -infinity);
    for (int k = 0; k < sample_.rows.size(); ++k) {
      alpha_[sample_.rows[k]] =
          found->u[k] + found->w() + rule.epsilon() * std::log(sample_.problem.source.weights[k]);
    }
    kernel.column_softmins(alpha_, rule.epsilon(), guess_);
    for (int j = 0; j < cost.cols(); ++j) guess_[j] = rule.target.respond(j, guess_[j]).potential;
    // The sample may have had to use a huge cost that the whole problem can avoid.
    const auto [lowest, highest] = std::minmax_element(guess_.begin(), guess_.end());
    if (!(*highest - *lowest < (local ? far_away : 1e5 * rule.epsilon()))) return false;
    x = guess_;
    x.push_back(found->w());
    return true;
  }

 private:
  /// In epsilons. A wider run would leave its points' potentials about as far off.
  static constexpr double widest_run = 4;

  void draw_few(const CostRows& cost, const Problem& problem) {
    const int most_points = most_unsampled_points();
    sample_.draw(cost, problem);
    while (sample_.rows.size() * sample_.cols.size() > std::int64_t{most_points} * most_points &&
           std::min(sample_.rows.size(), sample_.cols.size()) > most_points / 2) {
      with_subset(cost, sample_.rows, sample_.cols,
                  [&](const CostRows& part) { thinner_.draw(part, sample_.problem); });
      for (int& i : thinner_.rows) i = sample_.rows[i];
      for (int& j : thinner_.cols) j = sample_.cols[j];
      std::swap(sample_, thinner_);
    }
  }

  const Iterate* solve_sample(const CostRows& cost, double epsilon, double tolerance, int threads) {
    if (!engine_) engine_ = std::make_unique<Engine>();
    // Forbidden pairs may leave the sample with no plan, and then the sweeps run out.
    const Sinkhorn options{.epsilon = epsilon,
                           .max_iterations = cost.cloud() != nullptr ? 2000 : 200,
                           .threads = threads};
    const Iterate* solved = nullptr;
    const auto solve = [&](const CostRows& part, GibbsOperator& kernel) {
      solved = engine_->solve_roughly(part, kernel, sample_.problem, options, tolerance);
    };
    const auto solve_by_rows = [&](const CostRows& part) {
      kernel_.bind(part, threads, {});
      solve(part, kernel_);
    };
    try {
      with_subset(cost, sample_.rows, sample_.cols, [&](const CostRows& part) {
        if (worth_storing(part, 0)) return solve_by_rows(StoredRows(part, threads, stored_));
        if (part.cloud() == nullptr || !CloudAccelerator::suits(*part.cloud()))
          return solve_by_rows(part);
        CloudOperator kernel(*part.cloud(), threads);
        solve(part, kernel);
      });
    } catch (const InvalidInput&) {
      return nullptr;  // A sample can overflow where the whole does not.
    }
    return solved;
  }

  Sample sample_, thinner_;
  CostStore stored_;
  RowOperator kernel_;
  std::unique_ptr<Engine> engine_;
  Array<double> alpha_, guess_;
};

}  // namespace kantor::detail
