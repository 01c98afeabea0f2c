#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kantor/detail/sinkhorn/dual.hpp"

namespace kantor::detail {

/// Finds mass that has yet to cross between parts of a plan that exchange none.
///
/// A far cluster whose targets want a little more than its sources have must fetch the rest at a
/// huge cost. Until it does, neither the marginals nor the duality gap show more than that little.
/// This check is ours. The parts are the components of the graph that `Newton` describes, on a
/// truncated plan.
class HiddenImbalance {
 public:
  /// By how much the value may be too low, if moving a unit of mass costs at most `price`. `at`
  /// must be the last point evaluated.
  double cost(SemiDual& dual, const Iterate& at, double price) {
    m_ = at.targets();
    n_ = static_cast<int>(at.u.size());
    parents_.resize(m_ + n_ + 2);
    std::iota(parents_.begin(), parents_.end(), 0);
    link_through_plan(dual, at);
    attach_missed_targets(dual, at);
    link_through_bounds(dual, at);
    add_up(dual, at);

    // Without a ground the imbalances cancel, so that of the heaviest part says nothing new.
    const auto lighter = [](const Part& a, const Part& b) { return a.mass < b.mass; };
    const bool grounded = parts_[root(ground())].mass > 0;
    parts_[root(ground())] = {};
    if (!grounded && dual.rule().problem().balanced())
      *std::max_element(parts_.begin(), parts_.end(), lighter) = {};
    const double epsilon = dual.rule().epsilon();
    const double rounding_bound = marginals_rounding(dual.rule(), at);
    double total = 0;
    for (Part& part : parts_) {
      // In a part that is truly cut off the two sums agree, and only the first has the kernel's
      // rounding. In one that the truncation cut off, only the first is small.
      const double by_weights = part.by_weights.value();
      part.cut_off = std::abs(by_weights - part.residual) < std::abs(by_weights) / 2;
      if (std::abs(by_weights) < std::abs(part.residual)) part.residual = by_weights;
      const double imbalance = std::abs(part.residual);
      const double rounding = dual.rule().problem().rounding * part.mass + rounding_bound;
      if (imbalance <= rounding) part.residual = 0;
      if (part.residual == 0) continue;
      part.reach = std::min(price, epsilon * imbalance / part.curvature);
      total += imbalance * part.reach;
    }
    return total;
  }

  /// At least `cost`, whatever the parts are, and found without a pass. Under smooth penalties a
  /// part with the imbalance r and the curvature c costs min(|r| price, epsilon r^2 / c). By
  /// Cauchy-Schwarz, that is at most four times the sum of the same over its targets.
  static double cost_bound(const SemiDual& dual, const Iterate& at, double price) {
    const EntropicRule& rule = dual.rule();
    if (!rule.source.side().smooth() || !rule.target.side().smooth()) return infinity;
    double total = 0;
    for (int j = 0; j < at.targets(); ++j) {
      const double imbalance = std::abs(at.gradient(j));
      if (imbalance == 0) continue;
      const double curvature = rule.target.curvature(j, at.required[j]);
      total += imbalance * std::min(price, rule.epsilon() * imbalance / curvature);
    }
    return 4 * total;
  }

  /// Moves the potentials of each part that `cost` found unbalanced as one, until the pairs between
  /// it and the rest would carry what it lacks or has to spare. Steps in all the potentials take
  /// long to get there, since the dual is flat on the way. False if no part is cut off.
  bool bridge(SemiDual& dual, const Iterate& at, Array<double>& x) {
    double balance = 0;
    for (const Part& part : parts_) balance += part.cut_off ? part.residual : 0;
    if (balance == 0) return false;
    // Parts that lack mass rise, or else those with too much fall.
    const double sign = balance > 0 ? 1 : -1;
    for (Part& part : parts_) {
      if (!part.cut_off || sign * part.residual < 0) part.residual = 0;
    }
    sign > 0 ? find_suppliers(dual, at) : find_buyers(dual, at);
    const auto shift = [&](int node) {
      const Part& part = parts_[root(node)];
      if (part.residual == 0 || part.gap == infinity) return 0.0;
      const double distance = part.gap + dual.rule().epsilon() * std::log(sign * part.residual);
      return sign * std::clamp(distance, 0.0, 2 * part.reach);
    };
    x = at.x;
    double mass_shift = shift(hub());
    // Where all targets are as good as full, the mass potential lifts those that their bound holds.
    if (dual.rule().problem().mass && !hub_has_targets_) {
      for (int j = 0; j < m_; ++j) mass_shift = std::max(mass_shift, x[j] + shift(j));
    }
    for (int j = 0; j < m_; ++j) x[j] = dual.rule().target.clamp(x[j] + (shift(j) - mass_shift));
    x[m_] += mass_shift;
    return true;
  }

 private:
  /// A link below this share of its row is about 70 epsilons from carrying anything.
  static constexpr double weakest_link = 1e-30;
  /// A mean of labels this near a whole number is taken for that label.
  static constexpr double label_accuracy = 1e-3;

  struct Part {
    double mass = 0;
    /// What the part lacks: by the errors of its marginals, and by its points' weights alone.
    double residual = 0;
    Sum by_weights;
    bool cut_off = false;
    /// How readily the rule lets its marginals give way, as in `EntropicSide::curvature`.
    double curvature = 0;
    /// About the farthest that its potentials may have to move.
    double reach = 0;
    /// Its best pair with the rest carries exp((t - gap) / epsilon) once they have moved by t.
    double gap = infinity;
  };

  /// The rounding error of the marginals that the potentials require. Under L2 or a regularised
  /// slack they are what is left of the weights, however little the plan moves.
  static double marginals_rounding(const EntropicRule& rule, const Iterate& at) {
    const Problem& problem = rule.problem();
    const bool left_over = rule.regularised_slack() ||
                           problem.source.kind == MarginalConstraint::Kind::l2 ||
                           problem.target.kind == MarginalConstraint::Kind::l2;
    // A slack is an exponential, whose exponent holds the logarithm of the weight.
    constexpr double most_roundings = 256;
    return machine_epsilon * (left_over ? most_roundings * problem.larger_total() : 4 * at.mass());
  }

  // Nodes: the targets, the hub, the sources, the ground.
  [[nodiscard]] int hub() const { return m_; }
  [[nodiscard]] int source(int i) const { return m_ + 1 + i; }
  [[nodiscard]] int ground() const { return m_ + 1 + n_; }

  int root(int node) {
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }
  void join(int a, int b) { parents_[root(a)] = root(b); }

  void link_through_plan(SemiDual& dual, const Iterate& at) {
    dual.truncate(at, plan_);
    const auto join_members = [&](const Groups& groups, const Array<double>& masses, int first,
                                  Array<int>& nodes) {
      nodes.assign(groups.count(), -1);
      for (int k = 0; k < groups.of.size(); ++k) {
        if (!(masses[k] > 0)) continue;
        int& node = nodes[groups.of[k]];
        if (node < 0) node = first + k;
        join(first + k, node);
      }
    };
    join_members(plan_.rows, at.row_sums, source(0), row_nodes_);
    join_members(plan_.columns, at.actual, 0, column_nodes_);
    linked_.assign(plan_.columns.count(), false);
    for (int row = 0; row < plan_.rows.count(); ++row) {
      if (row % range_length == 0) checkpoint();
      for (const auto& [column, mass] : plan_.links.row(row)) {
        if (!(mass > weakest_link * plan_.rows.masses[row])) continue;
        if (row_nodes_[row] < 0 || column_nodes_[column] < 0) continue;
        join(row_nodes_[row], column_nodes_[column]);
        linked_[column] = true;
      }
    }
  }

  /// A target that the truncation missed belongs with its sources. One sweep gives the mean of
  /// their parts' labels, which is a whole number if they are all in one.
  void attach_missed_targets(SemiDual& dual, const Iterate& at) {
    labels_.assign(parents_.size(), -1);
    roots_.clear();
    for (int i = 0; i < n_; ++i) {
      const int part = root(source(i));
      if (labels_[part] < 0 && at.row_sums[i] > 0) {
        labels_[part] = static_cast<int>(roots_.size());
        roots_.push_back(part);
      }
      labels_[source(i)] = labels_[part];
    }
    const auto missed = [&](int j) { return !linked_[plan_.columns.of[j]] && at.actual[j] > 0; };
    bool any_missed = false;
    for (int j = 0; j < m_; ++j) any_missed = any_missed || missed(j);
    if (!any_missed) return;
    const auto labelled = [&](int first, int count, double* values) {
      for (int r = 0; r < count; ++r)
        values[r] = at.row_factors[first + r] * labels_[source(first + r)];
    };
    sums_.assign(m_, 0);
    if (roots_.size() > 1) dual.kernel().sweep(at.column_factors, labelled, sums_);
    for (int j = 0; j < m_; ++j) {
      if (!missed(j)) continue;
      const double label = sums_[j] * at.column_factors[j] / at.actual[j];
      const double nearest = std::round(label);
      if (std::abs(label - nearest) < label_accuracy &&
          nearest < static_cast<double>(roots_.size()))
        join(j, roots_[static_cast<int>(nearest)]);
    }
  }

  /// Whether a point rests on its bound so far from its weight that it can take up any imbalance.
  static bool absorbs(const EntropicSide& side, int k, double u, double p, const Iterate& at) {
    return side.active(k) && side.held(k, u, p) &&
           std::abs(side.side().weights[k] - p) > 2 * at.violation;
  }

  void link_through_bounds(const SemiDual& dual, const Iterate& at) {
    const EntropicRule& rule = dual.rule();
    hub_has_targets_ = false;
    if (!rule.has_mass_potential()) join(hub(), ground());
    for (int i = 0; i < n_; ++i) {
      if (absorbs(rule.source, i, at.u[i], at.row_sums[i], at)) join(source(i), ground());
    }
    for (int j = 0; j < m_; ++j) {
      if (!absorbs(rule.target, j, at.x[j], at.actual[j], at)) continue;
      join(j, hub());
      hub_has_targets_ = true;
    }
  }

  void add_up(const SemiDual& dual, const Iterate& at) {
    const EntropicRule& rule = dual.rule();
    parts_.assign(parents_.size(), {});
    Part& of_hub = parts_[root(hub())];
    of_hub.residual = at.gradient(m_);
    of_hub.by_weights += at.required[m_];
    of_hub.curvature = rule.mass_curvature(at.w());
    for (int i = 0; i < n_; ++i) {
      Part& part = parts_[root(source(i))];
      const double p = at.row_sums[i];
      const bool nearly_full = rule.source.active(i) && rule.source.held(i, at.u[i], p);
      const double offered = nearly_full ? rule.source.side().weights[i] : p;
      part.mass += offered;
      part.residual += p - offered;
      part.by_weights += -offered;
      part.curvature += rule.source.curvature(i, p);
    }
    for (int j = 0; j < m_; ++j) {
      // A dormant target on its own is linked when it gets its exact potential.
      const bool alone = !linked_[plan_.columns.of[j]] && root(j) == j;
      if ((alone && dual.dormant(at, j)) || absorbs(rule.target, j, at.x[j], at.actual[j], at))
        continue;
      Part& part = parts_[root(j)];
      part.residual += at.gradient(j);
      part.by_weights += at.required[j];
      part.curvature += rule.target.curvature(j, at.required[j]);
      of_hub.residual -= at.gradient(j);
      of_hub.by_weights += -at.required[j];
    }
  }

  [[nodiscard]] bool moves(int node) { return parts_[root(node)].residual != 0; }
  void see_gap(int node, double gap) {
    Part& part = parts_[root(node)];
    part.gap = std::min(part.gap, gap);
  }

  void find_suppliers(SemiDual& dual, const Iterate& at) {
    dual.row_potentials(at, alpha_);
    dual.column_potentials(at.x, beta_);
    for (int i = 0; i < n_; ++i) alpha_[i] = moves(source(i)) ? -infinity : alpha_[i];
    dual.kernel().column_softmins(alpha_, dual.rule().epsilon(), sums_);
    for (int j = 0; j < m_; ++j) see_gap(j, sums_[j] - beta_[j]);
  }

  void find_buyers(SemiDual& dual, const Iterate& at) {
    dual.row_potentials(at, alpha_);
    dual.column_potentials(at.x, beta_);
    for (int j = 0; j < m_; ++j) beta_[j] = moves(j) ? -infinity : beta_[j];
    dual.kernel().row_minima(beta_, sums_);
    for (int i = 0; i < n_; ++i) see_gap(source(i), sums_[i] - alpha_[i]);
  }

  int n_ = 0;
  int m_ = 0;
  bool hub_has_targets_ = false;
  GroupedPlan plan_;
  /// By group: the node of a member that has mass.
  Array<int> row_nodes_, column_nodes_;
  /// A forest over the nodes, whose trees are the parts.
  Array<int> parents_;
  Array<int> labels_, roots_;
  Array<bool> linked_;
  Array<double> sums_, alpha_, beta_;
  /// By root.
  Array<Part> parts_;
};

}  // namespace kantor::detail
