#pragma once

#include <algorithm>
#include <cmath>

#include "kantor/core/small_system.hpp"
#include "kantor/core/watch.hpp"
#include "kantor/gromov/hull.hpp"

namespace kantor::detail {

/// Lowers the objective over the weights of a hull by damped Newton steps, dropping each atom whose
/// weight reaches 0. A TV penalty has no curvature to use, so each atom's own is charged instead.
class Reweigher {
 public:
  /// Stops when the Frank-Wolfe gap among the atoms is at most `aim`.
  void run(const GromovModel& model, Hull& hull, double aim) {
    constexpr int most_rounds = 30;
    model_ = &model;
    hull_ = &hull;
    for (int round = 0; round < most_rounds && hull.size() > 1; ++round) {
      checkpoint();
      find_slopes();
      const double gap =
          dot(slopes_, hull.weights) - *std::min_element(slopes_.begin(), slopes_.end());
      if (gap <= aim || !find_direction() || !move()) return;
    }
  }

 private:
  [[nodiscard]] bool smooth() const { return model_->problem.smooth(); }
  [[nodiscard]] int size() const { return hull_->size(); }

  /// The derivatives of the objective in each weight.
  void find_slopes() {
    const Hull& hull = *hull_;
    if (smooth()) {
      hull.mix_loads(hull.weights, loads_);
      model_->penalty.differentiate(loads_, load_slopes_, load_curvatures_);
    }
    slopes_.resize(size());
    for (int k = 0; k < size(); ++k) {
      const Atom& atom = hull.atom(k);
      double overlap = 0;
      for (int l = 0; l < size(); ++l) overlap += hull.overlap(k, l) * hull.weights[l];
      slopes_[k] = (1 - model_->alpha) * atom.tally.features + model_->alpha * overlap +
                   (smooth() ? dot(load_slopes_, atom.loads) : atom.tally.penalty);
    }
  }

  /// The second derivatives along the moves from atom `base` to each atom, as an upper triangle.
  void find_curvatures(int base) {
    const Hull& hull = *hull_;
    curvatures_.assign(size() * size(), 0);
    for (int k = 0; k < size(); ++k) {
      for (int l = k; l < size(); ++l) {
        curvatures_[k * size() + l] =
            model_->alpha * ((hull.overlap(k, l) - hull.overlap(k, base)) -
                             (hull.overlap(base, l) - hull.overlap(base, base)));
      }
    }
    if (!smooth()) return;
    moves_.resize(size());
    for (const auto side : {&Marginals::source, &Marginals::target}) {
      for (int i = 0; i < (loads_.*side).size(); ++i) {
        for (int k = 0; k < size(); ++k) {
          moves_[k] = (hull.atom(k).loads.*side)[i] - (hull.atom(base).loads.*side)[i];
        }
        for (int k = 0; k < size(); ++k) {
          kernels().add_scaled(&moves_[k], (load_curvatures_.*side)[i] * moves_[k], size() - k,
                               &curvatures_[k * size() + k]);
        }
      }
    }
  }

  /// The objective need not be convex, so the diagonal is raised until its model is.
  bool find_direction() {
    const int base = hull_->heaviest();
    find_curvatures(base);
    direction_.resize(size());
    for (int attempt = 0; attempt < 14; ++attempt) {
      checkpoint();
      const double damping = 1e-11 * std::pow(16, attempt);
      system_ = curvatures_;
      for (int k = 0; k < size(); ++k) {
        double& diagonal = system_[k * size() + k];
        direction_[k] = slopes_[base] - slopes_[k];
        const double scale = std::abs(diagonal) + std::abs(direction_[k]);
        diagonal += scale > 0 ? damping * scale : 1;
      }
      if (solve_positive_definite(system_.data(), size(), size(), direction_.data())) {
        measure_direction(base);
        return slope_ < 0;
      }
    }
    return false;
  }

  void measure_direction(int base) {
    slope_ = curvature_ = 0;
    for (int k = 0; k < size(); ++k) {
      const double* row = &curvatures_[k * size() + k];
      slope_ += direction_[k] * (slopes_[k] - slopes_[base]);
      curvature_ +=
          direction_[k] * (2 * dot(row, &direction_[k], size() - k) - row[0] * direction_[k]);
    }
    direction_[base] = -sum_of(direction_);
  }

  /// Takes the model's best step within the hull, halved until the objective agrees that it helps.
  bool move() {
    Array<double>& weights = hull_->weights;
    double step = curvature_ > 0 ? -slope_ / curvature_ : infinity;
    int emptied = -1;
    for (int k = 0; k < size(); ++k) {
      if (direction_[k] < 0 && weights[k] <= -step * direction_[k]) {
        step = -weights[k] / direction_[k];
        emptied = k;
      }
    }
    before_ = weights;
    const double objective = charged_objective();
    for (int halvings = 0; halvings < 12; ++halvings, step /= 2, emptied = -1) {
      for (int k = 0; k < size(); ++k) {
        weights[k] = k == emptied ? 0 : std::max(before_[k] + step * direction_[k], 0.0);
      }
      // Dropping an atom of tiny weight may gain less than rounding, and unblocks the next step.
      const double allowed = emptied >= 0 ? 4 * machine_epsilon * std::abs(objective) : 0;
      if (charged_objective() < objective + allowed) {
        hull_->prune();
        return true;
      }
    }
    weights = before_;
    return false;
  }

  [[nodiscard]] double charged_objective() const {
    Tally tally = hull_->tally();
    if (!smooth()) tally.penalty = hull_->mixed_penalty();
    return model_->objective(tally);
  }

  const GromovModel* model_ = nullptr;
  Hull* hull_ = nullptr;
  Marginals loads_, load_slopes_, load_curvatures_;
  Array<double> slopes_, curvatures_, system_, moves_, direction_, before_;
  /// The first and second derivatives of the objective along `direction_`.
  double slope_ = 0;
  double curvature_ = 0;
};

}  // namespace kantor::detail
