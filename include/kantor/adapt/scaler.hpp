#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "kantor/adapt/matrix.hpp"

namespace kantor::adapt {

enum class Scaling {
  /// As `Scaler` describes.
  automatic,
  /// The features are used as they are.
  none,
};

/// Brings features in any unit to a root mean square of 1, so that one set of defaults serves all
/// data. Columns are centred, and a constant one becomes 0.
///
/// With 32 columns or more, as in images, histograms and a network's activations: if no value is
/// negative, square roots are taken first, which evens out the noise of counts; each column is
/// divided by its scale; and each row is brought to one length.
///
/// Fewer columns may be coordinates, whose geometry matters. They share one scale, except for those
/// whose own is more than 8 times off, which must be in another unit. Values far outside the bulk
/// of a column are clamped, or one stray point would squeeze all the others together.
class Scaler {
 public:
  /// All that a scaler has learnt. Without `factors` it changes nothing.
  struct Statistics {
    /// 0 for any number.
    Eigen::Index columns = 0;
    bool takes_roots = false;
    Eigen::RowVectorXd centre = {};
    Eigen::RowVectorXd factors = {};
    /// With fewer than 32 columns, the least and the greatest value of each.
    Matrix fences = {};
  };

  /// Changes nothing.
  Scaler() = default;

  /// Takes its statistics from the rows of `points` and of `more`, if that has any.
  explicit Scaler(const Matrix& points, Scaling scaling = Scaling::automatic,
                  const Matrix& more = {})
      : state_{.columns = points.cols()} {
    if (scaling == Scaling::none) return;
    detail::check_at_least("the number of values to scale", points.size(), 1);
    Matrix all(points.rows() + more.rows(), state_.columns);
    check(points);
    if (more.rows() > 0) check(more);
    all.topRows(points.rows()) = points;
    if (more.rows() > 0) all.bottomRows(more.rows()) = more;
    state_.takes_roots = wide() && all.minCoeff() >= 0;
    if (state_.takes_roots) all = all.cwiseSqrt();
    if (!wide()) fence(all);
    measure_columns(all);
    if (!wide()) share_scale();
    const double size = std::sqrt((all * state_.factors.asDiagonal()).squaredNorm() /
                                  static_cast<double>(all.size()));
    if (size > 0) state_.factors /= size;
  }

  /// The scaler that has these `statistics()`.
  ///
  /// @throws InvalidInput if their sizes disagree.
  [[nodiscard]] static Scaler from_statistics(Statistics statistics) {
    Scaler scaler;
    scaler.state_ = std::move(statistics);
    const Statistics& state = scaler.state_;
    const bool fenced = state.fences.rows() == 2 && state.fences.cols() == state.columns;
    if (state.factors.size() > 0 &&
        (state.factors.size() != state.columns || state.centre.size() != state.columns ||
         !(scaler.wide() || fenced))) {
      detail::reject("the statistics do not all have ", state.columns, " columns");
    }
    return scaler;
  }

  [[nodiscard]] const Statistics& statistics() const { return state_; }

  /// @throws InvalidInput for another number of columns, or a value that is not finite.
  [[nodiscard]] Matrix operator()(Matrix points) const {
    check(points);
    if (state_.factors.size() == 0) return points;
    for (auto row : points.rowwise()) {
      if (state_.takes_roots) row = row.array().sign() * row.array().abs().sqrt();
      if (!wide()) row = row.cwiseMax(state_.fences.row(0)).cwiseMin(state_.fences.row(1));
      row = (row - state_.centre).cwiseProduct(state_.factors);
      const double length = row.norm();
      if (wide() && length > 0) row *= std::sqrt(static_cast<double>(state_.columns)) / length;
    }
    return points;
  }

 private:
  [[nodiscard]] bool wide() const { return detail::is_wide(state_.columns); }

  void check(const Matrix& points) const {
    if (state_.columns > 0 && points.cols() != state_.columns) {
      detail::reject("points have ", points.cols(), " columns, but the model was trained on ",
                     state_.columns);
    }
    detail::check_finite("points", points);
  }

  /// Clamps each column to within three spans of its central span, which leaves out 2% at each end.
  void fence(Matrix& all) {
    state_.fences.resize(2, state_.columns);
    const Eigen::Index tail = all.rows() / 50;
    for (Eigen::Index j = 0; j < state_.columns; ++j) {
      Eigen::VectorXd sorted = all.col(j);
      std::sort(sorted.begin(), sorted.end());
      const double low = sorted[tail];
      const double high = sorted[sorted.size() - 1 - tail];
      const double room = high > low ? 3 * (high - low) : detail::infinity;
      state_.fences.col(j) << low - room, high + room;
      all.col(j) = all.col(j).cwiseMax(low - room).cwiseMin(high + room);
    }
  }

  /// Centres `all`. A column's scale is its deviation, but at least a quarter of its range, so that
  /// a feature that is seldom on does not become huge when it is.
  void measure_columns(Matrix& all) {
    const auto count = static_cast<double>(all.rows());
    Eigen::RowVectorXd lowest = all.row(0);
    Eigen::RowVectorXd highest = lowest;
    state_.centre.setZero(state_.columns);
    for (const auto row : all.rowwise()) {
      lowest = lowest.cwiseMin(row);
      highest = highest.cwiseMax(row);
      state_.centre += row / count;
    }
    const Eigen::RowVectorXd range = highest - lowest;
    if (!range.allFinite())
      detail::reject("the features are so far apart that their differences overflow");
    const auto varies = range.array() > 1e-300 + 1e-13 * state_.centre.array().abs();
    state_.factors = varies.select(range.cwiseInverse(), 0);
    Eigen::RowVectorXd variance = Eigen::RowVectorXd::Zero(state_.columns);
    for (auto row : all.rowwise()) {
      row -= state_.centre;
      variance += row.cwiseProduct(state_.factors).cwiseAbs2() / count;
    }
    state_.factors.array() /= variance.array().sqrt().max(0.25);
  }

  void share_scale() {
    Eigen::RowVectorXd sorted = state_.factors;
    std::sort(sorted.begin(), sorted.end());
    const auto constant = (sorted.array() == 0).count();
    const double typical = sorted[std::min((constant + state_.columns) / 2, state_.columns - 1)];
    for (double& factor : state_.factors) {
      if (factor > typical / 8 && factor < typical * 8) factor = typical;
    }
  }

  Statistics state_;
};

}  // namespace kantor::adapt
