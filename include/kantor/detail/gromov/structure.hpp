#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "kantor/detail/base/reject.hpp"
#include "kantor/detail/base/watch.hpp"
#include "kantor/detail/cost/rows.hpp"
#include "kantor/detail/gromov/loss.hpp"

namespace kantor::detail {

inline constexpr const char* entry_range = "must be finite and at most 1e150 in magnitude";

/// Line k of a square matrix. Valid until `buffer` is used again. This is the checkpoint of all the
/// loops over a structure.
inline const double* line_of(const CostRows& matrix, int k, Array<double>& buffer) {
  checkpoint();
  Row row;
  matrix.read(k, 1, &row, buffer);
  return row.values;
}

/// A square matrix as an operator C: its lines in both directions, its product with a sparse matrix
/// (`add_line`), and f(C) w (`add_mapped_product`). Nothing requires that it be stored.
class Structure {
 public:
  /// `name` is the argument's. `storage` says which of the two views is quicker to read, and
  /// `buffer` is memory. They must outlive this.
  ///
  /// @throws InvalidInput for an entry that is not finite, or whose square is not.
  Structure(const char* name, const CostRows& rows, const CostRows& columns, Orientation storage,
            Array<double>& buffer)
      : name_(name), rows_(&rows), columns_(&columns), buffer_(buffer) {
    const CostRows& stored = storage == Orientation::given ? rows : columns;
    for (int k = 0; k < size(); ++k) {
      double greatest = 0;
      const double least = kernels().extremes(line_of(stored, k, buffer_), size(), &greatest);
      if (!(least >= -largest_factor && greatest <= largest_factor)) {
        refuse([](double x) { return std::abs(x) <= largest_factor; }, entry_range);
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
  /// Valid until the next line is read.
  [[nodiscard]] const double* line(int direction, int k) const {
    return line_of(lines(direction), k, buffer_);
  }

  /// sum += mass h(line k - centre). A null h is the identity, and any other needs a centre of 0.
  void add_line(int direction, int k, double mass, double centre, double (*h)(double),
                Array<double>& sum) const {
    const double* entries = line(direction, k);
    if (h == nullptr && centre == 0) return kernels().add_scaled(entries, mass, size(), sum.data());
    if (h == nullptr) {
      for (int j = 0; j < sum.size(); ++j) sum[j] += mass * (entries[j] - centre);
    } else {
      for (int j = 0; j < sum.size(); ++j) sum[j] += mass * h(entries[j]);
    }
  }

  /// out += scale f(C - centre) w, where each weight is a sum of terms with these `magnitudes`.
  void add_mapped_product(int direction, GromovLoss::AddTerms f, const LineSettings& settings,
                          const Array<double>& w, const Array<double>& magnitudes,
                          SeparateTerms& out) const {
    for (int k = 0; k < size(); ++k) {
      if (magnitudes[k] == 0) continue;
      f({line(direction, k), size(), settings.scale * w[k],
         settings.scale * std::abs(magnitudes[k]), settings},
        out);
    }
  }

 private:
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
          if (std::abs(x - stored.at(k, first + r)) > 2 * weight_rounding * std::abs(x)) {
            return false;
          }
        }
      }
    }
    return true;
  }

  const char* name_;
  const CostRows* rows_;
  const CostRows* columns_;
  Array<double>& buffer_;
  bool symmetric_ = true;
  double least_ = infinity;
  double greatest_ = -infinity;
};

/// The two structures and the loss between their entries.
struct StructurePair {
  Structure first, second;
  GromovLoss loss;

  /// @throws InvalidInput for an entry outside the loss's domain.
  StructurePair(const Structure& c1, const Structure& c2, const GromovLoss& between)
      : first(c1), second(c2), loss(between) {
    if (loss.needs_positive) check_positive();
  }

  /// For numbers that may have left the ranges of the structures, as sums of entries can.
  [[nodiscard]] double loss_near(double x, double y) const {
    return loss(std::clamp(x, first.least(), first.greatest()),
                std::clamp(y, second.least(), second.greatest()));
  }

  /// A gradient has a term along the rows of both structures and one along their columns. They are
  /// equal, and computed once, when both are symmetric.
  [[nodiscard]] int directions() const { return first.symmetric() && second.symmetric() ? 1 : 2; }
  [[nodiscard]] double direction_weight() const { return 2.0 / directions(); }
  /// The loss of the pair (i, j) with itself.
  [[nodiscard]] double self_loss(int i, int j) const {
    return loss(first.diagonal(i), second.diagonal(j));
  }

 private:
  void check_positive() const {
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
