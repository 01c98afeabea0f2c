#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "kantor/core/problem.hpp"
#include "kantor/core/result.hpp"
#include "kantor/cost/types.hpp"

namespace kantor::detail {

/// Translates between the caller's view of a problem and a back end's, which is transposed for a
/// column-major cost and measures potentials from each side's origin.
class Statement {
 public:
  template <class C, class Source, class Target, class Rule>
  void read(const C& cost, const Eigen::DenseBase<Source>& source,
            const Eigen::DenseBase<Target>& target, const Rule& rule) {
    has_start_ = std::exchange(start_is_pending_, false);
    if constexpr (DenseCost<C>) {
      if (std::min(cost.rows(), cost.cols()) == 1 && std::min(target.rows(), target.cols()) > 1)
        reject(
            "cost is a vector and target is a matrix, but the order is solve(cost, source, "
            "target)");
    }
    read_weights(source, target, problem_);
    n_ = problem_.source.size();
    m_ = problem_.target.size();
    check_shape(cost, n_, m_);
    apply_rule(rule, problem_);
    transposed_ = is_transposed<C>;
    orient();
  }

  template <class F, class G>
  void start_from(const Eigen::DenseBase<F>& f, const Eigen::DenseBase<G>& g,
                  double mass_potential) {
    start_is_pending_ = false;
    read_vector("start_from: f", f, start_.f);
    read_vector("start_from: g", g, start_.g);
    start_.mass = mass_potential;
    check_start();
    start_is_pending_ = true;
  }
  void forget_start() { start_is_pending_ = false; }

  /// The caller's numbers of sources and of targets.
  [[nodiscard]] int n() const { return n_; }
  [[nodiscard]] int m() const { return m_; }
  [[nodiscard]] bool transposed() const { return transposed_; }
  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Potentials* start() const { return has_start_ ? &start_ : nullptr; }

  /// Sets all of a result but its plan.
  template <class Plan>
  void report(const Summary& summary, const Potentials& potentials, Result<Plan>& result) const {
    using Scalar = typename Plan::Scalar;
    // The potential of a point that carries nothing may be beyond the range of `float`.
    constexpr double largest = std::numeric_limits<Scalar>::max();
    if (summary.status == Status::converged) {
      if (summary.mass > largest) reject_overflow();
      if constexpr (std::is_same_v<Scalar, float>) require_range_of_float(summary, potentials);
    }
    static_cast<Summary&>(result) = summary;
    const auto write = [&](const Side& side, const Array<double>& u, auto& out) {
      out.resize(side.size());
      for (int i = 0; i < side.size(); ++i)
        out[i] = static_cast<Scalar>(std::clamp(u[i] + side.origin, -largest, largest));
    };
    write(problem_.source, potentials.f, transposed_ ? result.g : result.f);
    write(problem_.target, potentials.g, transposed_ ? result.f : result.g);
  }

  template <class Plan>
  void report_infeasible(Result<Plan>& result) const {
    report_without_potentials({.status = Status::infeasible,
                               .cost = infinity,
                               .objective = infinity,
                               .marginal_error = infinity,
                               .duality_gap = infinity},
                              result);
  }

  template <class Plan>
  void report_without_potentials(const Summary& summary, Result<Plan>& result) const {
    static_cast<Summary&>(result) = summary;
    result.f.setZero(n_);
    result.g.setZero(m_);
  }

 private:
  /// Refuses an answer whose potentials would overflow or vanish as floats, and so not give its
  /// plan.
  void require_range_of_float(const Summary& summary, const Potentials& potentials) const {
    double largest = 0;
    const auto see = [&](const Side& side, const Array<double>& u) {
      for (int i = 0; i < side.size(); ++i) {
        const bool idle = side.weights[i] == 0 || (side.smooth() && u[i] >= side.lone_potential(i));
        if (!idle) largest = std::max(largest, std::abs(u[i] + side.origin));
      }
    };
    see(problem_.source, potentials.f);
    see(problem_.target, potentials.g);
    constexpr double least = std::numeric_limits<float>::min();
    const bool vanishes = largest > 0 && largest < least && summary.cost != 0 &&
                          std::abs(summary.cost) < least * summary.mass;
    if (vanishes || (largest > std::numeric_limits<float>::max() && summary.mass > 0)) {
      reject("the potentials reach ", largest,
             ", which is outside the range of float: rescale the cost, or pass it as double");
    }
  }

  void check_start() const {
    const auto check = [](const char* name, const Array<double>& values) {
      for (Eigen::Index i = 0; i < values.size(); ++i) {
        if (!std::isfinite(values[i]))
          reject("start_from: ", name, "[", i, "] is ", values[i], ", but must be finite");
      }
    };
    check("f", start_.f);
    check("g", start_.g);
    if (!std::isfinite(start_.mass))
      reject("start_from: mass_potential is ", start_.mass, ", but must be finite");
  }

  void orient() {
    if (has_start_) {
      if (start_.f.size() != n_ || start_.g.size() != m_) {
        reject("start_from: f has ", start_.f.size(), " entries and g has ", start_.g.size(),
               ", but the problem is ", n_, " x ", m_);
      }
      const auto usable = [](double u) { return std::abs(u) < far_away ? u : 0; };
      for (double& f : start_.f) f = usable(f - problem_.source.origin);
      for (double& g : start_.g) g = usable(g - problem_.target.origin);
      start_.mass = usable(start_.mass);
    }
    if (!transposed_) return;
    problem_.transpose();
    std::swap(start_.f, start_.g);
  }

  Problem problem_;
  int n_ = 0;
  int m_ = 0;
  bool transposed_ = false;
  Potentials start_;
  bool start_is_pending_ = false;
  bool has_start_ = false;
};

}  // namespace kantor::detail
