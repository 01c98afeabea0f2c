#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "kantor/core/error.hpp"
#include "kantor/core/side.hpp"
#include "kantor/core/watch.hpp"
#include "kantor/cost/rows.hpp"
#include "kantor/gromov/options.hpp"

namespace kantor::detail {

inline double loss_between(Loss loss, double x, double y) {
  if (loss == Loss::squared) return (x - y) * (x - y);
  return loss == Loss::absolute ? std::abs(x - y) : kl_divergence(x, y);
}

/// Line k of a square matrix. Valid until `buffer` is used again. This is the checkpoint of all the
/// loops over a structure.
inline const double* line_of(const CostRows& matrix, int k, Array<double>& buffer) {
  checkpoint();
  Row row;
  matrix.read(k, 1, &row, buffer);
  return row.values;
}

/// A caller's square matrix, checked and readable in both directions.
class Structure {
 public:
  /// `name` is the argument's. The two views must outlive this.
  ///
  /// @throws InvalidInput for an entry that is not finite, or whose square is not.
  void bind(const char* name, const CostRows& rows, const CostRows& columns, bool row_major) {
    name_ = name;
    rows_ = &rows;
    columns_ = &columns;
    const CostRows& stored = row_major ? rows : columns;
    least_ = infinity;
    greatest_ = -infinity;
    for (int k = 0; k < size(); ++k) {
      double greatest = 0;
      const double least = kernels().extremes(line_of(stored, k, buffer_), size(), &greatest);
      if (!(least >= -largest && greatest <= largest)) {
        refuse([](double x) { return std::abs(x) <= largest; },
               "must be finite and at most 1e150 in magnitude");
      }
      least_ = std::min(least_, least);
      greatest_ = std::max(greatest_, greatest);
    }
    symmetric_ = is_symmetric(stored);
    if (symmetric_) rows_ = columns_ = &stored;
  }

  /// Throws for the first entry that `accepts` does not.
  template <class Accepts>
  void refuse(const Accepts& accepts, const char* requirement) const {
    for (int i = 0; i < size(); ++i) {
      for (int k = 0; k < size(); ++k) {
        const double x = rows_->at(i, k);
        if (!accepts(x)) reject(name_, "(", i, ", ", k, ") is ", x, ", but ", requirement);
      }
    }
  }

  [[nodiscard]] int size() const { return rows_->rows(); }
  [[nodiscard]] bool symmetric() const { return symmetric_; }
  [[nodiscard]] double least() const { return least_; }
  [[nodiscard]] double greatest() const { return greatest_; }
  [[nodiscard]] double diagonal(int i) const { return rows_->at(i, i); }
  /// Direction 0 has the rows for lines, and direction 1 the columns.
  [[nodiscard]] const CostRows& lines(int direction) const {
    return direction == 0 ? *rows_ : *columns_;
  }

 private:
  static constexpr double largest = 1e150;

  /// Distances that were computed twice may differ in their last digits.
  bool is_symmetric(const CostRows& stored) {
    constexpr int band = 8;
    std::array<Row, band> rows;
    for (int first = 0; first < size(); first += band) {
      checkpoint();
      const int count = std::min(band, size() - first);
      stored.read(first, count, rows.data(), buffer_);
      for (int k = first; k < size(); ++k) {
        for (int r = 0; r < count; ++r) {
          const double x = rows.data()[r].values[k];
          if (std::abs(x - stored.at(k, first + r)) > 8 * machine_epsilon * std::abs(x)) {
            return false;
          }
        }
      }
    }
    return true;
  }

  const char* name_ = "";
  const CostRows* rows_ = nullptr;
  const CostRows* columns_ = nullptr;
  bool symmetric_ = true;
  double least_ = 0;
  double greatest_ = 0;
  Array<double> buffer_;
};

/// The two structures and the loss between their entries.
struct StructurePair {
  Structure first, second;
  Loss loss = Loss::squared;
  /// If not null, the loss.
  const CustomLoss* custom = nullptr;
  /// Whether `custom` takes the entry of `second` first.
  bool reversed = false;

  [[nodiscard]] double loss_at(double x, double y) const {
    if (custom == nullptr) return loss_between(loss, x, y);
    return reversed ? (*custom)(y, x) : (*custom)(x, y);
  }

  /// For numbers that may have left the ranges of the structures, as sums of entries can.
  [[nodiscard]] double loss_near(double x, double y) const {
    return loss_at(std::clamp(x, first.least(), first.greatest()),
                   std::clamp(y, second.least(), second.greatest()));
  }

  /// A gradient has a term along the rows of both structures and one along their columns. They are
  /// equal, and computed once, when both are symmetric.
  [[nodiscard]] int directions() const { return first.symmetric() && second.symmetric() ? 1 : 2; }
  [[nodiscard]] double direction_weight() const { return 2.0 / directions(); }
  /// The loss of the pair (i, j) with itself.
  [[nodiscard]] double self_loss(int i, int j) const {
    return loss_at(first.diagonal(i), second.diagonal(j));
  }

  void check_domain() const {
    if (loss != Loss::kl) return;
    if (first.least() < 0) {
      first.refuse([](double x) { return x >= 0; },
                   "Loss::kl needs c1 >= 0: add a constant to both structures");
    }
    if (second.least() <= 0) {
      second.refuse(
          [](double y) { return y > 0; },
          "Loss::kl needs c2 > 0, on the diagonal too: add a constant to both structures");
    }
  }
};

}  // namespace kantor::detail
