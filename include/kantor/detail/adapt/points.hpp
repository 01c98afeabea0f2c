#pragma once

// Small operations and checks on rows of points, classes and scores.

#include <Eigen/Core>
#include <algorithm>
#include <utility>
#include <vector>

#include "kantor/adapt/labels.hpp"

namespace kantor::detail {

/// So many features are taken to repeat each other, as in images, histograms and a network's
/// activations. Fewer may be coordinates, each of which matters.
inline bool is_wide(Eigen::Index features) {
  constexpr int least_wide = 32;
  return features >= least_wide;
}

/// A row for each point, with 1 in the column of its class; all 0 where that is not known.
inline adapt::Matrix one_hot(const adapt::Classes& classes, int count) {
  adapt::Matrix rows = adapt::Matrix::Zero(classes.size(), count);
  for (Eigen::Index i = 0; i < classes.size(); ++i) {
    if (classes[i] >= 0) rows(i, classes[i]) = 1;
  }
  return rows;
}

/// The positions at which an array of conditions holds.
template <class Mask>
std::vector<int> rows_where(const Eigen::ArrayBase<Mask>& mask) {
  std::vector<int> rows;
  for (int i = 0; i < mask.size(); ++i) {
    if (mask[i]) rows.push_back(i);
  }
  return rows;
}

inline std::vector<int> known_rows(const adapt::Classes& classes) {
  return rows_where(classes.array() >= 0);
}

/// A source may not match a target that is known to have another class. `known` may be empty.
inline void forbid_other_classes(const adapt::Classes& source, const adapt::Classes& known,
                                 adapt::Matrix& cost) {
  for (Eigen::Index j = 0; j < known.size(); ++j) {
    for (Eigen::Index i = 0; i < source.size() && known[j] >= 0; ++i) {
      if (source[i] != known[j]) cost(i, j) = infinity;
    }
  }
}

/// A feature cost that depends on a source only through its class.
class ClassCost {
 public:
  /// `by_class` has a row for each class and a column for each target. `known` is as above, and
  /// `source_classes` must outlive this.
  ClassCost(adapt::Matrix by_class, const adapt::Classes& source_classes,
            const adapt::Classes& known)
      : by_class_(std::move(by_class)), source_classes_(&source_classes) {
    const auto count = static_cast<int>(by_class_.rows());
    forbid_other_classes(adapt::Classes::LinSpaced(count, 0, count - 1), known, by_class_);
  }

  double operator()(int i, int j) const { return by_class_((*source_classes_)[i], j); }

 private:
  adapt::Matrix by_class_;
  const adapt::Classes* source_classes_;
};

/// Keeps a logarithm finite, and its derivative within the range of `float`.
inline double floored(double probability) {
  constexpr double least_probability = 1e-30;
  return std::max(probability, least_probability);
}

inline void check_classes(const char* name, const adapt::Classes& classes, Eigen::Index rows,
                          int least, Eigen::Index count) {
  if (classes.size() != rows)
    reject(name, " has ", classes.size(), " entries, but there are ", rows, " points");
  for (Eigen::Index i = 0; i < rows; ++i) {
    if (classes[i] >= least && classes[i] < count) continue;
    reject(name, "[", i, "] is ", classes[i], ", but must be from ", least, " to ", count - 1);
  }
}

template <class Model>
adapt::Matrix checked_scores(const Model& model, const adapt::Matrix& points, int classes) {
  adapt::Matrix scores = model.scores(points);
  if (scores.rows() != points.rows() || scores.cols() != classes) {
    reject("the model's scores are ", scores.rows(), " x ", scores.cols(), ", but must be ",
           points.rows(), " x ", classes);
  }
  check_finite("the model's scores", scores);
  return scores;
}

}  // namespace kantor::detail
