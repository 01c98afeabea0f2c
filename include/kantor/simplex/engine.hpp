#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>

#include "kantor/cost/sample.hpp"
#include "kantor/simplex/candidates.hpp"
#include "kantor/simplex/network.hpp"
#include "kantor/simplex/options.hpp"
#include "kantor/simplex/pricing.hpp"
#include "kantor/simplex/relaxation.hpp"
#include "kantor/simplex/solution.hpp"
#include "kantor/simplex/tree.hpp"

namespace kantor::detail {

/// Checks the options and returns the number of threads.
inline int checked_threads(const NetworkSimplex& options) {
  if (options.max_iterations.value_or(0) < 0) {
    reject("NetworkSimplex::max_iterations is ", *options.max_iterations,
           ", but must not be negative");
  }
  return thread_count("NetworkSimplex::threads", options.threads);
}

/// The exact back end: pivots on a short list of candidates, and reads the whole cost only to
/// extend that list or to prove that it is enough.
///
/// A solve starts from guessed potentials, with every weight *stranded* on an artificial arc that
/// costs just what the guess says. Those costs then rise in growing steps until nothing is
/// stranded. So the tree stays in small pieces, where pivots are cheap, for most of the solve, and
/// no potential is ever much larger than the problem needs.
class SimplexEngine {
 public:
  /// The next solve starts from nothing.
  void reset() { has_basis_ = false; }

  /// Starts from `start` if given, or else from the last basis if it has the right shape.
  Summary solve(const CostRows& cost, const Problem& problem, const NetworkSimplex& options,
                const Potentials* start) {
    const Status status = run(cost, problem, options, start);
    Summary summary{.status = status};
    if (status != Status::infeasible) {
      solution_.read(network_, tree_);
      solution_.attach_loose_points(network_, passes_);
      summary = solution_.certify(network_, status);
    }
    summary.iterations = pivots_;
    return summary;
  }

  [[nodiscard]] const ExactSolution& solution() const { return solution_; }

 private:
  /// An exception from a cost or a callback leaves `has_basis_` false.
  Status run(const CostRows& cost, const Problem& problem, const NetworkSimplex& options,
             const Potentials* start) {
    const bool resume = std::exchange(has_basis_, false) && start == nullptr &&
                        network_.sources() == cost.rows() && network_.targets() == cost.cols();
    options_ = &options;
    pivots_ = 0;
    halt_.reset();
    passes_.bind(cost, checked_threads(options));
    network_.describe(cost, problem);
    if (resume) {
      reuse_basis();
    } else {
      plant_basis(start != nullptr ? start : coarse_guess());
    }
    const Status status = optimise();
    tree_.refresh();
    if (!problem.smooth()) tree_.route(network_.supply(), flow_rounding);
    has_basis_ = status != Status::infeasible;
    return status;
  }

  // ---- Starting

  [[nodiscard]] int per_row(int base) const {
    const int ratio = network_.targets() / std::max(network_.sources(), 1);
    return static_cast<int>(
        std::min<std::int64_t>(std::int64_t{base} * (ratio + 2) / 3 + 1, network_.targets()));
  }

  /// Solves a sample of the problem, and extends its potentials to all targets by a c-transform.
  const Potentials* coarse_guess() {
    const CostRows& cost = passes_.cost();
    if (std::min(cost.rows(), cost.cols()) < TUNE(CO, 128) || cost.sparse()) return nullptr;
    sample_.draw(cost, network_.problem());
    if (!coarse_) coarse_ = std::make_unique<SimplexEngine>();
    coarse_->only_a_guess_ = true;
    coarse_->reset();
    const NetworkSimplex options{.threads = passes_.threads()};
    try {
      with_subset(cost, sample_.rows, sample_.cols, [&](const CostRows& part) {
        coarse_->run(part, sample_.problem, options, nullptr);
        coarse_->solution_.read(coarse_->network_, coarse_->tree_);
      });
    } catch (const InvalidInput&) {
      return nullptr;  // A sample can overflow where the whole does not.
    }
    const Potentials& coarse = coarse_->solution_.potentials;
    all_columns_.resize(cost.cols());
    std::iota(all_columns_.begin(), all_columns_.end(), 0);
    with_subset(cost, sample_.rows, all_columns_, [&](const CostRows& part) {
      coarse_->passes_.bind(part, passes_.threads());
      coarse_->passes_.column_minima(coarse.f, guess_.g);
    });
    guess_.mass = coarse.mass;
    for (double& g : guess_.g) g = std::abs(g) < far ? g - guess_.mass : 0;
    return &guess_;
  }

  /// Hangs every point from the root: targets at their guessed potentials, and sources as high as
  /// that allows.
  void plant_basis(const Potentials* guess) {
    const Problem& problem = network_.problem();
    const int n = network_.sources();
    tree_.reset(network_.node_count());
    double mass_potential = problem.mass && guess != nullptr ? guess->mass : 0;
    if (problem.mass && guess == nullptr) mass_potential = least_cost();
    if (problem.mass) tree_.set_potential(network_.target_hub(), -mass_potential);
    for (int v = n; v < network_.points(); ++v) {
      const double g = admissible(v, guess != nullptr ? guess->g[v - n] : 0);
      tree_.set_potential(v, -(g + mass_potential));
    }
    gather_candidates();
    for (int v = 0; v < n; ++v) {
      const double f = pricing_.least(v);
      tree_.set_potential(v, admissible(v, f < far ? f : 0));
    }
    if (!problem.smooth()) return tree_.route(network_.supply(), 0);
    if (guess != nullptr) ship_guessed_marginals();
    relax_all();
  }

  /// The nearest potential to u that the rule allows and that calls for a sensible marginal.
  [[nodiscard]] double admissible(int v, double u) const {
    const Side& side = network_.side(v);
    if (!side.smooth()) return side.clamp(u);
    u = std::min(u, side.lone_potential(network_.index(v)));
    return side.kind == Side::Kind::kl ? std::max(u, -100 * side.tau - side.origin) : u;
  }

  double least_cost() {
    prices_[0].assign(network_.targets(), 0);
    passes_.row_minima(prices_[0], guess_.f);
    const double least = std::accumulate(guess_.f.begin(), guess_.f.end(), infinity,
                                         [](double a, double b) { return std::min(a, b); });
    return least < far ? least : 0;
  }

  /// Reads the new costs into the old tree, and gives up the arcs that no longer exist.
  void reuse_basis() {
    tree_.cut_all([&](int v) {
      if (tree_.artificial(v)) return true;
      const Arc arc = tree_.arc(v);
      const double cost = network_.cost_of(arc);
      tree_.set_cost(v, cost);
      return !(std::abs(cost) < far) || (network_.problem().smooth() && !network_.is_pair(arc));
    });
    if (network_.problem().smooth()) {
      relax_all();
    } else {
      tree_.route(network_.supply(), flow_rounding);
    }
    tree_.refresh();
    gather_candidates();
  }

  /// Starts a smooth problem from the transport between the marginals that the guess calls for,
  /// which ordinary pivots find much faster than relaxed ones.
  void ship_guessed_marginals() {
    marginals_.assign(network_.node_count(), 0);
    std::array<double, 2> totals{};
    for (int v = 0; v < network_.points(); ++v) {
      if (!network_.active(v)) continue;
      const double u = network_.sign(v) * tree_.potential(v);
      marginals_[v] = std::max(network_.side(v).slope(network_.index(v), u), 0.0);
      totals[network_.is_source(v) ? 0 : 1] += marginals_[v];
    }
    const double mass = std::sqrt(totals[0]) * std::sqrt(totals[1]);
    if (!(mass > 0 && mass < far)) return;
    for (int v = 0; v < network_.points(); ++v) {
      marginals_[v] *= network_.is_source(v) ? mass / totals[0] : -mass / totals[1];
    }
    tree_.route(marginals_, 0);
    for (double step = first_step(); step < far && stranded_flow(marginals_, true) > 0;
         step *= growth()) {
      raise(step);
      if (pivot_on_candidates(false) == 0) break;
    }
    tree_.cut_all([&](int v) { return tree_.artificial(v) || tree_.flow(v) == 0; });
  }

  void relax_all() {
    tops_.clear();
    tops_.reserve(network_.node_count());
    for (int v = tree_.next(tree_.root()); v != tree_.root(); v = tree_.after(v)) {
      if (v < network_.points() && network_.active(v) && !network_.side(v).pinned())
        tops_.push_back(v);
    }
    for (const int v : tops_) relaxation_.relax(network_, tree_, v);
  }

  // ---- Pivoting

  Status optimise() {
    const bool smooth = network_.problem().smooth();
    report();
    double step = first_step();
    double blur = infinity;
    bool priced = false;
    while (true) {
      const std::int64_t made = pivot_on_candidates(smooth);
      if (halt_) return *halt_;
      const double stranded =
          smooth ? 0 : stranded_flow(network_.supply(), network_.problem().closed());
      TRACE("n=%d made=%ld stranded=%g step=%g cands=%ld\n", network_.sources(), made, stranded,
            step, candidates_.size());
      if (stranded > 0) {
        if (step > reach_ && !priced && made > 0) {
          price();
          priced = true;
          continue;
        }
        if (made == 0 && step_is_blind_ && !priced) {
          // Raising has stopped paying: ask the whole cost what it takes to move that flow.
          const double needed = price_crossings();
          if (needed == infinity || needless(needed, stranded)) {
            if (!only_a_guess_ && stranded > shortfall_allowed()) return Status::infeasible;
            abandon_stranded_flow();
            continue;
          }
          step = std::max(step, 2 * needed);
        }
        step_is_blind_ = true;
        raise(step);
        step *= step > reach_ ? TUNE(G2, 2.0) : growth();
        priced = false;
      } else if (!priced || made > 0) {
        if (only_a_guess_ && priced && made < TUNE(GM, 0.0) * network_.points())
          return Status::converged;
        price();
        priced = true;
      } else if (smooth || only_a_guess_ || !sharpen(blur)) {
        return Status::converged;
      } else {
        step = first_step();
        priced = false;
      }
    }
  }

  /// The pivot loop. Returns the number of pivots that it made.
  std::int64_t pivot_on_candidates(bool relaxed) {
    const std::int64_t before = pivots_;
    const std::int64_t batch = relaxed ? 256 : network_.node_count() + 256;
    // Rounding could in principle make relaxed pivots cycle; the certificate then has the last
    // word.
    const std::int64_t patience = relaxed ? 1000 * std::int64_t{network_.node_count()} : INT64_MAX;
    while (!halt_ && pivots_ < patience) {
      const Arc* entering = candidates_.select(tree_);
      if (entering == nullptr) break;
      if (pivots_ == options_->max_iterations) {
        halt_ = Status::iteration_limit;
        break;
      }
      tree_.pivot(*entering);
      if (relaxed) relaxation_.relax(network_, tree_, tree_.top(entering->tail));
      if (++pivots_ % batch == 0) {
        tree_.refresh();
        report();
      }
    }
    if (pivots_ >= patience) halt_ = Status::iteration_limit;
    return pivots_ - before;
  }

  void report() {
    if (!options_->on_progress || halt_) return;
    double stranded = 0;
    for (int v = tree_.next(tree_.root()); v != tree_.root(); v = tree_.after(v)) {
      if (tree_.artificial(v)) stranded += tree_.flow(v);
    }
    const double error = stranded > 0 ? stranded / network_.problem().larger_total() : 0;
    if (!options_->on_progress({.iterations = pivots_, .marginal_error = error}))
      halt_ = Status::stopped;
  }

  // ---- Stranded flow

  static double growth() { return TUNE(GR, 4.0); }

  double first_step() {
    step_is_blind_ = false;
    reach_ = TUNE(RE, 16.0) * candidates_.quantile(tree_, 0.75);
    const double step = candidates_.quantile(tree_, 0.02) * TUNE(S0, 1.0);
    return step < far ? step : 0;
  }

  /// The flow on artificial arcs, leaving out what is rounding error of the weights below them.
  /// In a closed network an excess can only go to a deficit, so the lesser of the two counts.
  double stranded_flow(const Array<double>& supply, bool closed) const {
    std::array<double, 2> stranded{};
    for (int top = tree_.next(tree_.root()); top != tree_.root(); top = tree_.after(top)) {
      if (!tree_.artificial(top) || tree_.flow(top) == 0) continue;
      double gross = 0;
      for (int k = 0, v = top; k < tree_.size(top); ++k, v = tree_.next(v))
        gross += std::abs(supply[v]);
      if (tree_.flow(top) > flow_rounding * gross)
        stranded[tree_.upward(top) ? 0 : 1] += tree_.flow(top);
    }
    return closed ? std::min(stranded[0], stranded[1]) : stranded[0] + stranded[1];
  }

  void raise(double step) {
    for (int v = tree_.next(tree_.root()); v != tree_.root(); v = tree_.after(v)) {
      if (tree_.artificial(v)) tree_.set_cost(v, tree_.arc(v).cost + step);
    }
    tree_.refresh();
  }

  [[nodiscard]] double shortfall_allowed() const {
    const Problem& problem = network_.problem();
    return std::max(problem.allowance(), 2 * flow_rounding) * problem.larger_total();
  }

  /// The mean magnitude of the costs that the flow uses, rounding residues apart.
  [[nodiscard]] double typical_cost() const {
    double cost = 0;
    double mass = 0;
    for (int v = 0; v < network_.points(); ++v) {
      if (!network_.is_pair(tree_.arc(v)) || tree_.flow(v) <= residue()) continue;
      cost += tree_.flow(v) * std::abs(tree_.arc(v).cost);
      mass += tree_.flow(v);
    }
    return mass > 0 ? cost / mass : 0;
  }

  /// As much flow as the caller's weights may be off by from being rounded.
  [[nodiscard]] double residue() const {
    const Problem& problem = network_.problem();
    return 4 * problem.rounding *
           problem.mass.value_or(std::min(problem.source.total, problem.target.total));
  }

  /// Whether a huge price would be paid only to move a residue, or only to improve a guess.
  [[nodiscard]] bool needless(double price, double flow) const {
    return (only_a_guess_ || flow <= residue()) && price > huge * typical_cost();
  }

  void abandon_stranded_flow() {
    tree_.cut_all([&](int v) { return tree_.artificial(v); });
  }

  /// A basis can keep a huge cost that carries no flow, or a residue only, and the potentials that
  /// it implies then drown the costs that matter. If so, this keeps the arcs that do carry flow and
  /// forgets the potentials. `blur` is the rounding error in the objective at the last attempt.
  bool sharpen(double& blur) {
    const double typical = typical_cost();
    const auto idle = [&](int v) {
      const Arc arc = tree_.arc(v);
      if (tree_.artificial(v) || tree_.flow(v) == 0) return true;
      const double lighter =
          std::min(std::abs(network_.supply()[arc.tail]), std::abs(network_.supply()[arc.head]));
      return arc.cost > huge * typical && tree_.flow(v) <= residue() &&
             tree_.flow(v) < lighter / 16;
    };
    double error = 0;
    double objective = 0;
    for (int v = 0; v < tree_.root(); ++v) {
      if (tree_.artificial(v)) continue;
      const double term = tree_.flow(v) * std::abs(tree_.arc(v).cost);
      (idle(v) ? error : objective) += term;
      error += tree_.flow(v) * tree_.margin(v);
    }
    if (error <= 1e-11 * objective || error > blur / 16) return false;
    blur = error;
    tree_.cut_all(idle);
    for (int v = 0; v < tree_.root(); ++v) {
      if (tree_.artificial(v)) tree_.set_cost(v, 0);
    }
    tree_.refresh();
    gather_candidates();
    return true;
  }

  // ---- Pricing

  /// The targets' potentials, lowered by `margins` times their rounding error; -inf leaves one out.
  template <class Predicate>
  const double* target_prices(Array<double>& prices, double margins, const Predicate& included) {
    prices.resize(network_.targets());
    for (int v = network_.sources(); v < network_.points(); ++v) {
      const double g = -tree_.potential(v) - margins * tree_.margin(v);
      prices[network_.index(v)] = network_.active(v) && included(v) ? g : -infinity;
    }
    return prices.data();
  }

  /// Replaces the candidates by each source's pairs of least reduced cost, and the slack arcs.
  void gather_candidates() {
    const int count = per_row(static_cast<int>(TUNE(K, 24)));
    candidates_.clear();
    candidates_.reserve(2 * std::int64_t{count} * network_.sources() +
                        2 * std::int64_t{network_.points()});
    const double* g = target_prices(prices_[0], 0, [](int) { return true; });
    pricing_.extend(
        passes_, network_, count,
        [&](int) {
          return Pricing::Query{g, infinity};
        },
        candidates_);
    if (!network_.problem().smooth())
      network_.each_slack_arc([&](const Arc& arc) { candidates_.add(arc); });
  }

  void prune() {
    const auto count = std::int64_t{per_row(static_cast<int>(TUNE(KEEP, 12)))} * network_.sources();
    candidates_.prune(tree_, count, [&](const Arc& arc) { return !network_.is_pair(arc); });
  }

  /// Adds each source's worst violations. Twice the margin ensures that a pivot accepts them.
  void price() {
    tree_.refresh();
    prune();
    const double* g = target_prices(prices_[0], 2, [](int) { return true; });
    const double ahead = TUNE(AH, 0.0) > 0 ? candidates_.quantile(tree_, TUNE(AH, 0.0)) : 0;
    const auto query = [&](int i) {
      return Pricing::Query{g, ahead + tree_.potential(i) - 2 * tree_.margin(i)};
    };
    [[maybe_unused]] auto added = pricing_.extend(
        passes_, network_, per_row(static_cast<int>(TUNE(KP, 8))), query, candidates_);
    TRACE("price added %ld\n", added);
    report();
  }

  /// Adds the best of the arcs that `raise` makes cheaper, and returns their least reduced cost:
  /// infinity if there is none, so that the stranded flow has nowhere to go.
  double price_crossings() {
    // A potential moves with the artificial arc above it: up (+1), down (-1) or not at all.
    drift_.assign(network_.node_count(), 0);
    for (int v = tree_.next(tree_.root()); v != tree_.root(); v = tree_.next(v)) {
      drift_[v] = tree_.artificial(v) ? (tree_.upward(v) ? 1 : -1) : drift_[tree_.parent(v)];
    }
    const double* below_rising = target_prices(prices_[0], 0, [&](int v) { return drift_[v] < 1; });
    const double* below_still = target_prices(prices_[1], 0, [&](int v) { return drift_[v] < 0; });
    const auto query = [&](int i) {
      return Pricing::Query{drift_[i] > 0 ? below_rising : below_still,
                            drift_[i] < 0 ? -infinity : infinity};
    };
    prune();
    pricing_.extend(passes_, network_, per_row(static_cast<int>(TUNE(KP, 8))), query, candidates_);
    double least = infinity;
    double margin = std::numeric_limits<double>::min();
    for (int v = 0; v < tree_.root(); ++v) margin = std::max(margin, tree_.margin(v));
    for (int i = 0; i < network_.sources(); ++i)
      least = std::min(least, pricing_.least(i) - tree_.potential(i));
    network_.each_slack_arc([&](const Arc& arc) {
      if (drift_[arc.tail] > drift_[arc.head]) least = std::min(least, tree_.reduced_cost(arc));
    });
    TRACE("crossings %g\n", least);
    report();
    return std::max(least, margin);
  }

  /// The relative error of a flow, against the weights that it sums.
  static constexpr double flow_rounding = 4 * machine_epsilon;
  /// A cost this many times the typical one is taken for a stand-in for infinity.
  static constexpr double huge = 1e4;
  /// Sums of potentials beyond this could overflow.
  static constexpr double far = 1e290;

  const NetworkSimplex* options_ = nullptr;
  RowPasses passes_;
  Network network_;
  SpanningTree tree_;
  Candidates candidates_;
  Pricing pricing_;
  Relaxation relaxation_;
  ExactSolution solution_;
  bool has_basis_ = false;
  bool only_a_guess_ = false;
  bool step_is_blind_ = false;
  double reach_ = 0;
  std::int64_t pivots_ = 0;
  std::optional<Status> halt_;

  Sample sample_;
  std::unique_ptr<SimplexEngine> coarse_;
  Potentials guess_;
  std::array<Array<double>, 2> prices_;
  Array<double> marginals_;
  Array<int> all_columns_, tops_, drift_;
};

}  // namespace kantor::detail
