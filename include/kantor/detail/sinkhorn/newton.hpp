#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/detail/sinkhorn/dual.hpp"
#include "kantor/detail/sinkhorn/laplacian.hpp"
#include "kantor/detail/sinkhorn/tuning.hpp"

namespace kantor::detail {

/// Newton's direction for the dual, for when Sinkhorn's iteration converges too slowly.
///
/// Up to signs the Hessian is the Laplacian of a graph: source i and target j are joined with
/// weight P[i, j]; the rule's curvature joins sources to the ground and targets to a hub, the node
/// of the mass potential; a potential that rests on a bound merges with its ground or hub.
/// Conjugate gradients solve the system with exact products, one sweep each, preconditioned by the
/// Laplacian of a truncated plan. The unknowns are the changes of (v[j] + w) / eps and of w / eps.
/// Where the plan is one between groups, that Laplacian moves each group as a whole, and the
/// diagonal moves the members against one another. The preconditioner and the damping are ours.
class Newton {
 public:
  /// `at` must be the last point evaluated. No potential moves by much more than `radius` epsilons.
  void direction(SemiDual& dual, const Iterate& at, double radius, std::int64_t max_sweeps,
                 Array<double>& step) {
    describe(dual, at, radius);
    dual.truncate(at, plan_);
    build_graph(at);
    conjugate_gradients(dual, at, max_sweeps);
    const double epsilon = dual.rule().epsilon();
    step.resize(m_ + 1);
    for (int j = 0; j < m_; ++j) step[j] = epsilon * (solution_[unknown_[j]] - solution_[m_]);
    step[m_] = epsilon * solution_[m_];
    // Balanced leaves a constant free. Most potentials stay put, and so keep their digits, when a
    // few must move far.
    if (!dual.rule().problem().balanced()) return;
    sorted_ = step;
    double* const middle = sorted_.begin() + m_ / 2;
    std::nth_element(sorted_.begin(), middle, sorted_.begin() + m_);
    for (int j = 0; j < m_; ++j) step[j] -= *middle;
  }

 private:
  /// A row below this share of a negligible marginal takes no part.
  static constexpr double empty_row = 1e-100;
  /// Keeps the Hessian definite in spite of rounding, as a share of an unknown's mass.
  static constexpr double least_damping = 1e-13;
  /// In epsilons.
  static constexpr double near_bound = 1e-12;
  /// The truncation has missed a target if it leaves it less than its marginal over this.
  static constexpr double missed_ratio = 16;

  void describe(const SemiDual& dual, const Iterate& at, double radius) {
    const EntropicRule& rule = dual.rule();
    n_ = static_cast<int>(at.u.size());
    m_ = at.targets();
    has_hub_ = rule.has_mass_potential();
    row_curvature_.resize(n_);
    for (int i = 0; i < n_; ++i) {
      const double sum = at.row_sums[i];
      const bool fixed = sum < empty_row * at.negligible || rule.source.held(i, at.u[i], sum);
      row_curvature_[i] = fixed ? infinity : rule.source.curvature(i, sum);
    }
    // Damping each unknown by its own gradient over the radius bounds every part's step, even of a
    // group that has no link to the rest, and vanishes at the optimum.
    const auto damping = [&](double gradient, double mass) {
      return std::abs(gradient) / radius + least_damping * mass;
    };
    unknown_.resize(m_);
    curvature_.assign(m_, 0);
    grounding_.assign(m_ + 1, 0);
    residual_.assign(m_ + 1, 0);
    residual_[m_] = at.gradient(m_);
    for (int j = 0; j < m_; ++j) {
      // A potential that only rounding keeps from its bound counts as resting on it.
      const double nudged = at.x[j] + std::copysign(near_bound * rule.epsilon(), at.gradient(j));
      const bool fixed = dual.dormant(at, j) || rule.target.held(j, nudged, at.actual[j]);
      unknown_[j] = fixed ? m_ : j;
      if (fixed) continue;
      residual_[j] = at.gradient(j);
      residual_[m_] -= residual_[j];
      curvature_[j] = rule.target.curvature(j, at.required[j]);
      grounding_[j] = damping(residual_[j], at.actual[j]);
    }
    if (!has_hub_) residual_[m_] = 0;
    grounding_[m_] = rule.mass_curvature(at.w()) + damping(residual_[m_], at.mass());
  }

  /// All but the fixed mass is of the members that are free to move.
  struct Group {
    int members = 0;
    double mass = 0;
    double fixed_mass = 0;
    double to_hub = 0;
    double to_ground = 0;
    double diagonal = 0;

    bool add(double point_mass, bool free) {
      members += free ? 1 : 0;
      (free ? mass : fixed_mass) += std::max(point_mass, nearly_zero);
      return free;
    }
    [[nodiscard]] double share(bool free) const {
      return (free ? mass : fixed_mass) / (mass + fixed_mass);
    }
  };

  void add_up_groups(const Iterate& at) {
    rows_.assign(plan_.rows.count(), {});
    for (int i = 0; i < n_; ++i) {
      Group& group = rows_[plan_.rows.of[i]];
      if (group.add(at.row_sums[i], row_curvature_[i] < infinity))
        group.to_ground += row_curvature_[i];
    }
    columns_.assign(plan_.columns.count(), {});
    diagonal_.resize(m_);
    for (int j = 0; j < m_; ++j) {
      Group& group = columns_[plan_.columns.of[j]];
      if (!group.add(at.actual[j], unknown_[j] == j)) continue;
      group.to_hub += curvature_[j];
      group.to_ground += grounding_[j];
      group.diagonal += diagonal_[j] = at.actual[j] + curvature_[j] + grounding_[j];
    }
  }

  /// Nodes: the groups of targets, the hub, the groups of sources, the ground.
  void build_graph(const Iterate& at) {
    add_up_groups(at);
    const int columns = plan_.columns.count();
    const int ground = columns + 1 + plan_.rows.count();
    const int hub = has_hub_ ? columns : ground;
    graph_.clear(ground + 1);
    product_.assign(columns, 0);
    for (int row = 0; row < rows_.size(); ++row) {
      if (row % range_length == 0) checkpoint();
      const int node = columns + 1 + row;
      graph_.connect(node, ground, rows_[row].to_ground);
      for (const auto& [column, mass] : plan_.links.row(row)) {
        const auto connect = [&, to = column](int from, double weight) {
          graph_.connect(from, to, weight * columns_[to].share(true));
          graph_.connect(from, hub, weight * columns_[to].share(false));
        };
        connect(node, mass * rows_[row].share(true));
        connect(ground, mass * rows_[row].share(false));
        product_[column] += mass;
      }
    }
    for (int column = 0; column < columns; ++column) {
      // A target that the truncation missed would otherwise look free to move.
      const double mass = plan_.columns.masses[column];
      const double missed = product_[column] < mass / missed_ratio ? columns_[column].mass : 0;
      graph_.connect(column, hub, columns_[column].to_hub);
      graph_.connect(column, ground, columns_[column].to_ground + missed);
    }
    graph_.connect(hub, ground, grounding_[m_]);
    graph_.factorise();
  }

  /// guided = about the Hessian's inverse times the residual.
  void precondition() {
    const int columns = plan_.columns.count();
    totals_.assign(columns + plan_.rows.count() + 2, 0);
    for (int j = 0; j < m_; ++j) totals_[plan_.columns.of[j]] += residual_[j];
    totals_[columns] = residual_[m_];
    moves_ = totals_;
    graph_.solve(moves_);
    guided_.assign(m_ + 1, 0);
    for (int j = 0; j < m_; ++j) {
      if (unknown_[j] != j) continue;
      const int column = plan_.columns.of[j];
      guided_[j] = moves_[column];
      if (columns_[column].members > 1 && diagonal_[j] > 0)
        guided_[j] += residual_[j] / diagonal_[j] - totals_[column] / columns_[column].diagonal;
    }
    guided_[m_] = moves_[columns];
  }

  /// product = Hessian * z, with the sources eliminated.
  void multiply(SemiDual& dual, const Iterate& at, const Array<double>& z) {
    scaled_.resize(m_);
    for (int j = 0; j < m_; ++j) scaled_[j] = at.column_factors[j] * z[unknown_[j]];
    const auto row_response = [&](int i, double dot) {
      return at.row_factors[i] / (at.row_sums[i] + row_curvature_[i]) * (at.row_factors[i] * dot);
    };
    dual.sweep(scaled_, row_response, returned_);
    product_.assign(m_ + 1, 0);
    for (int j = 0; j < m_; ++j) {
      const double pull = curvature_[j] * (z[j] - z[m_]);
      product_[unknown_[j]] += at.actual[j] * z[unknown_[j]] - at.column_factors[j] * returned_[j];
      product_[j] += pull + grounding_[j] * z[j];
      product_[m_] -= pull;
    }
    product_[m_] = has_hub_ ? product_[m_] + grounding_[m_] * z[m_] : 0;
  }

  void conjugate_gradients(SemiDual& dual, const Iterate& at, std::int64_t max_sweeps) {
    const auto dot = [&](const Array<double>& a, const Array<double>& b) {
      double sum = 0;
      for (int k = 0; k <= m_; ++k) sum += a[k] * b[k];
      return sum;
    };
    solution_.assign(m_ + 1, 0);
    search_.assign(m_ + 1, 0);
    // The energy is the preconditioner's guess of what is left to gain. It is held against what has
    // been gained, since the first guess is far too high where the truncation cut a strong link.
    double gained = 0;
    double last_energy = infinity;
    for (int round = 0;
         round < std::min<std::int64_t>(max_sweeps, tuning::most_conjugate_gradients); ++round) {
      precondition();
      const double energy = dot(residual_, guided_);
      if (!(energy > tuning::conjugate_gradient_share * gained)) break;
      for (int k = 0; k <= m_; ++k) search_[k] = guided_[k] + energy / last_energy * search_[k];
      last_energy = energy;
      multiply(dual, at, search_);
      const double length = energy / dot(search_, product_);
      if (!(length > 0 && length < infinity)) break;
      gained += length * energy;
      for (int k = 0; k <= m_; ++k) {
        solution_[k] += length * search_[k];
        residual_[k] -= length * product_[k];
      }
    }
  }

  int n_ = 0;
  int m_ = 0;
  bool has_hub_ = false;
  /// The unknown that target j moves with: j itself, or the hub's.
  Array<int> unknown_;
  /// Weights of the edges from sources to the ground, from targets to the hub, and from the
  /// unknowns to the ground.
  Array<double> row_curvature_, curvature_, grounding_;
  GroupedPlan plan_;
  Array<Group> rows_, columns_;
  /// By target, and by node.
  Array<double> diagonal_, totals_, moves_;
  LaplacianSolver graph_;
  Array<double> solution_, residual_, guided_, search_, product_, scaled_, returned_, sorted_;
};

}  // namespace kantor::detail
