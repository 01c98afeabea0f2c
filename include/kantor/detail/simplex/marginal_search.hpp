#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "kantor/detail/simplex/cells/coarse_to_fine.hpp"
#include "kantor/detail/simplex/initial_basis.hpp"
#include "kantor/detail/simplex/optimise.hpp"

namespace kantor::detail {

/// What the optimum of a sample says about the whole problem.
struct Guess {
  Potentials potentials;
  /// The rest is set only under KL and L2. By node: the sample's node that stands for it, or -1.
  Array<int> representative;
  /// By node of the sample.
  Array<double> marginals;
  /// How many nodes a typical node's component of the optimal forest will have.
  double component_size = 0;
};

/// Starts KL or L2 penalties on a large cloud from a basis that plain pivots have found. An
/// active-set step takes a pass over its component, which under a stiff penalty is most of the
/// cloud.
///
/// The optimum is the balanced transport between the marginals that its own potentials require. So
/// this transports between guessed marginals, moves them towards those required, and repeats. The
/// method is ours.
class MarginalSearch {
 public:
  static bool suits(const CostRows& cost, const Problem& problem) {
    return problem.smooth() && !problem.source.pinned() && !problem.target.pinned() &&
           cost.cloud() != nullptr &&
           (is_solid(cost) || cost.finder() != nullptr || CoarseToFine::pays(cost, problem));
  }

  /// The next start does not resume one that a stop ended.
  void forget() { round_ = not_begun; }
  /// Whether a stop has left the simplex with the basis of one of the transports.
  [[nodiscard]] bool unfinished() const { return round_ >= 0; }

  /// Gives `simplex` its first basis: from the guess alone, if the problem does not suit the search
  /// or that fails.
  void start(const Guess* guess, Simplex& simplex, int threads) {
    const Problem& problem = simplex.network().problem();
    const bool tried = guess != nullptr && suits(simplex.network().cost(), problem);
    const bool found = tried && round_ != given_up && search(problem, *guess, simplex, threads);
    if (tried) simplex.restate(problem);
    round_ = found ? not_begun : given_up;
    if (found) return InitialBasis(simplex).from_last_tree();
    InitialBasis(simplex).from_guess(guess != nullptr ? &guess->potentials : nullptr);
  }

 private:
  static constexpr int most_rounds = 16;
  // Values of `round_` outside a search.
  static constexpr int not_begun = -1;
  static constexpr int given_up = -2;
  /// No marginal is below these shares of the mean, so that all points stay in the basis. Under KL
  /// the lightest must be in their true places, or each would need an active-set step.
  static constexpr double least_l2_share = 1e-9;
  static constexpr double least_kl_share = 1e-100;

  static bool is_solid(const CostRows& cost) { return cost.dimension() <= tuning::solid_dimension; }

  bool search(const Problem& problem, const Guess& guess, Simplex& simplex, int threads) {
    const Network& network = simplex.network();
    if (round_ == not_begun) {
      if (!guess_marginals(problem, guess, network)) return false;
      last_error_ = infinity;
      round_ = 0;
    }
    simplex.restate(transport_);
    if (simplex.state().basis == SimplexState::Basis::whole) {
      InitialBasis(simplex).from_last_basis();
    } else if (is_solid(network.cost()) || CoarseToFine::pays(network.cost(), problem)) {
      InitialBasis(simplex).from_list(coarse_to_fine_.solve(network, threads));
    } else {
      InitialBasis(simplex).from_guess(&guess.potentials);
      if (!transport(simplex)) return false;
    }
    if (guess.component_size < tuning::small_component()) {
      cut_lightest(simplex.tree(), tuning::cut_share / guess.component_size);
    } else if (!follow_required(problem, guess, simplex)) {
      return false;
    }
    // A point that should have no mass would take an active-set step of its own to leave.
    SpanningTree& tree = simplex.tree();
    const auto idle = [&](int v) { return v >= required_.size() || required_[v] < 2 * least_; };
    tree.cut_all([&](int v) { return idle(v) || idle(tree.parent(v)); });
    return true;
  }

  static bool transport(Simplex& simplex) {
    const Status status = optimise(simplex, Goal::optimum);
    unwind_if_stopped(status);
    return status == Status::converged;
  }

  bool follow_required(const Problem& problem, const Guess& guess, Simplex& simplex) {
    const double first_step = tuning::first_marginal_step *
                              std::min(guess.component_size / simplex.network().points(), 1.0);
    for (; round_ < most_rounds; ++round_) {
      const std::int64_t before = simplex.pivots();
      if (!transport(simplex)) return false;
      find_required(problem, simplex.network(), simplex.tree());
      // The first step is too short to tell anything.
      const bool may_end = round_ > 1;
      if (may_end && simplex.pivots() - before < tuning::settled_pivots()) break;
      const double error = approach_required(first_step);
      if (!(error < infinity)) return false;
      if (error > tuning::slowest_fall * std::exchange(last_error_, error) && may_end) break;
      simplex.restate(transport_);
      InitialBasis(simplex).from_last_tree();
    }
    return true;
  }

  double& marginal(int v) {
    const int n = transport_.source.size();
    return v < n ? transport_.source.weights[v] : transport_.target.weights[v - n];
  }

  /// The marginals that the guessed potentials require, but with the sample's total in each run.
  /// Errors then cancel within a run, and do not add up to flows across the cloud.
  bool guess_marginals(const Problem& problem, const Guess& guess, const Network& network) {
    network.passes().row_minima(guess.potentials.g, potentials_);
    for (const double g : guess.potentials.g) potentials_.push_back(g);
    const double mass = sum_of(guess.marginals) / 2;
    least_ = (problem.l2() ? least_l2_share : least_kl_share) * mass / network.points();
    transport_.keeps_light_points = true;
    transport_.source.weights.resize(network.sources());
    transport_.target.weights.resize(network.targets());
    Array<double> totals;
    totals.assign(guess.marginals.size(), 0);
    required_.assign(network.points(), 0);
    each_index(network.points(), [&](int v) {
      const int run = guess.representative[v];
      if (run < 0) return;
      const double slope = network.side(v).slope(network.index(v), potentials_[v]);
      totals[run] += required_[v] = slope > least_ ? std::min(slope, mass) : least_;
    });
    each_index(network.points(), [&](int v) {
      const int run = guess.representative[v];
      if (run >= 0)
        required_[v] = std::max(required_[v] / totals[run] * guess.marginals[run], least_);
      marginal(v) = required_[v];
    });
    return equalise();
  }

  /// Breaks the tree into pieces of about the size that they will have. Active-set steps would take
  /// a pass over the whole tree for each cut.
  void cut_lightest(SpanningTree& tree, double share) {
    tree.cut_all([&](int v) {
      return tree.artificial(v) ||
             (tree.size(v) > 1 &&
              tree.flow(v) < share * std::min(marginal(v), marginal(tree.parent(v))));
    });
  }

  /// Sets `required_`. Parts of the tree that exchange no mass are far apart, and each has a shift
  /// of its own.
  void find_required(const Problem& problem, const Network& network, SpanningTree& tree) {
    constexpr double residue = 1e-9;
    const double huge = huge_cost_ratio * typical_cost(network, tree);
    tree.cut_all([&](int v) {
      return tree.artificial(v) || tree.flow(v) == 0 ||
             (tree.arc(v).cost > huge && tree.flow(v) < residue * transport_.source.total);
    });
    required_.assign(network.points(), 0);
    for (int top = tree.next(tree.root()); top != tree.root(); top = tree.after(top)) {
      if (top >= network.points() || !network.active(top)) continue;
      members_.assign(1, top);
      for (int v = tree.next(top); v != tree.after(top); v = tree.next(v)) {
        pace_.add(1);
        members_.push_back(v);
        potentials_[v] = tree.arc(v).cost - potentials_[tree.parent(v)];
      }
      balance(problem, network);
    }
  }

  /// Newton's method for the shift at which the members require equal totals. Under KL it works on
  /// their logarithms, and needs one step.
  void balance(const Problem& problem, const Network& network) {
    constexpr int most_steps = 8;
    constexpr double agreement = 1e-12;
    std::array<double, 2> totals{};
    for (int step = 0; step < most_steps; ++step) {
      totals = {};
      double rate = 0;
      for (const int v : members_) {
        pace_.add(1);
        const MarginalConstraint& side = network.is_source(v) ? problem.source : problem.target;
        required_[v] = std::max(side.slope(network.index(v), potentials_[v]), least_);
        totals[network.is_source(v) ? 0 : 1] += required_[v];
        if (required_[v] > least_) rate += 1 / side.tau;
      }
      if (!(std::abs(totals[0] - totals[1]) > agreement * totals[0]) || rate == 0 ||
          totals[0] == 0 || totals[1] == 0)
        break;
      const double shift = problem.l2() ? (totals[0] - totals[1]) / rate
                                        : std::log(totals[0] / totals[1]) /
                                              (1 / problem.source.tau + 1 / problem.target.tau);
      for (const int v : members_) potentials_[v] += network.sign(v) * shift;
    }
    for (const int v : members_) {
      if (totals[0] == 0 || totals[1] == 0) {
        required_[v] = least_;
      } else if (!network.is_source(v)) {
        required_[v] *= totals[0] / totals[1];
      }
    }
  }

  /// Moves the marginals by Barzilai and Borwein's step, and returns how far off they were.
  double approach_required(double first_step) {
    const double mass = transport_.source.total;
    double along = 0;
    double change = 0;
    double error = 0;
    misses_.resize(required_.size());
    for (int v = 0; v < misses_.size(); ++v) {
      const double miss = (required_[v] - marginal(v)) / mass;
      along += misses_[v] * (misses_[v] - miss);
      change += (misses_[v] - miss) * (misses_[v] - miss);
      error += std::abs(miss);
      misses_[v] = miss;
    }
    share_ = round_ == 0 || !(along > 0) ? first_step : std::min(share_ * along / change, 1.0);
    for (int v = 0; v < misses_.size(); ++v) marginal(v) += share_ * (required_[v] - marginal(v));
    return equalise() ? error : infinity;
  }

  /// False unless the totals are usable and nearly equal.
  bool equalise() {
    constexpr double agreement = 1e-6;
    const double offered = sum_of(transport_.source.weights);
    const double wanted = sum_of(transport_.target.weights);
    if (!(offered > least_factor && offered < largest_factor &&
          std::abs(offered - wanted) < agreement * offered))
      return false;
    for (double& weight : transport_.target.weights) weight *= offered / wanted;
    transport_.source.total = transport_.target.total = offered;
    return true;
  }

  Problem transport_;
  CoarseToFine coarse_to_fine_;
  Pace pace_;
  /// By node.
  Array<double> potentials_, required_, misses_;
  Array<int> members_;
  double least_ = 0;
  double share_ = 1;
  double last_error_ = infinity;
  int round_ = not_begun;
};

}  // namespace kantor::detail
