#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "kantor/detail/cost/listed.hpp"
#include "kantor/detail/gromov/call.hpp"
#include "kantor/detail/gromov/implicit/thin_matrix.hpp"
#include "kantor/detail/gromov/structure.hpp"

namespace kantor::detail {

/// A structure C, as the squared loss needs it: its products with thin matrices, and those of its
/// squared entries with vectors. Direction 1 is its transpose.
class StructureOperator {
 public:
  virtual ~StructureOperator() = default;

  [[nodiscard]] virtual bool symmetric() const = 0;
  [[nodiscard]] virtual double at(int i, int k) const = 0;
  /// C in.
  [[nodiscard]] virtual ThinMatrix times(int direction, const ThinMatrix& in) const = 0;
  /// out += (C * C + C' * C') w, where * is entry by entry.
  virtual void add_squares(const Array<double>& w, Array<double>& out) const = 0;
};

/// C = V K V', for a thin V and a symmetric core K.
///
/// The first column of V is 1, the second holds an offset h for each point, and the others are the
/// *axes* x, so that C(i, k) = unit (h[i] + h[k] + sum over d of sign[d] x[i, d] x[k, d]). The axes
/// are uncorrelated, and come by falling variance.
class LowRankStructure final : public StructureOperator {
 public:
  static constexpr int first_axis = 2;

  LowRankStructure(ThinMatrix factor, const Array<double>& signs, double unit)
      : factor_(std::move(factor)), core_(factor_.cols(), factor_.cols()) {
    core_(0, 1) = core_(1, 0) = unit;
    for (int d = 0; d < signs.size(); ++d) core_(first_axis + d, first_axis + d) = unit * signs[d];
  }
  /// Between some of the points of another.
  LowRankStructure(const LowRankStructure& whole, const Array<int>& points)
      : factor_(static_cast<int>(points.size()), whole.rank(),
                [&](int i, int d) { return whole.factor_(points[i], d); }),
        core_(whole.core_) {}

  [[nodiscard]] const ThinMatrix& factor() const { return factor_; }
  [[nodiscard]] const ThinMatrix& core() const { return core_; }
  [[nodiscard]] int size() const { return factor_.rows(); }
  [[nodiscard]] int rank() const { return factor_.cols(); }
  [[nodiscard]] int axes() const { return rank() - first_axis; }
  [[nodiscard]] double unit() const { return core_(0, 1); }

  [[nodiscard]] bool symmetric() const override { return true; }

  [[nodiscard]] double at(int i, int k) const override {
    double sum = unit() * (factor_(i, 1) + factor_(k, 1));
    for (int d = first_axis; d < rank(); ++d) sum += core_(d, d) * (factor_(i, d) * factor_(k, d));
    return sum;
  }

  [[nodiscard]] ThinMatrix times(int /*direction*/, const ThinMatrix& in) const override {
    return factor_ * (core_ * moments_of(factor_, nullptr, in));
  }

  void add_squares(const Array<double>& w, Array<double>& out) const override {
    const ThinMatrix turned = factor_ * (core_ * moments_of(factor_, &w, factor_) * core_);
    for (int i = 0; i < size(); ++i)
      out[i] += 2 * scaling_kernels().dot(turned.row(i), factor_.row(i), rank());
  }

 private:
  ThinMatrix factor_, core_;
};

/// A caller's sparse or dense matrix. Its lines must outlive this.
class StoredStructure final : public StructureOperator {
 public:
  /// `name` is the argument's.
  ///
  /// @throws InvalidInput for an entry that is not finite, or whose square is not.
  StoredStructure(const char* name, const StructureLines& lines)
      : rows_(&lines.rows), columns_(&lines.columns) {
    if (lines.kind == StructureLines::Kind::dense) {
      Array<double> buffer;
      const Structure checked(name, *rows_, *columns_, lines.storage, buffer);
      rows_ = &checked.lines(0);
      columns_ = &checked.lines(1);
      return;
    }
    bool same = true;
    read_in_order(*rows_, [&](int i, const Row& row) {
      for (int k = 0; k < row.size; ++k) {
        if (!(std::abs(row.values[k]) <= largest_factor))
          reject(name, "(", i, ", ", row.column(k), ") is ", row.values[k], ", but ", entry_range);
        same = same && row.values[k] == at(row.column(k), i);
      }
    });
    if (same) columns_ = rows_;
  }

  /// Direction 0 has the rows for lines, and direction 1 the columns.
  [[nodiscard]] const CostRows& lines(int direction) const {
    return direction == 0 ? *rows_ : *columns_;
  }
  /// Of a sparse structure, in place.
  [[nodiscard]] Row line(int direction, int k) const {
    return static_cast<const SparseRows&>(lines(direction)).row(k);
  }
  [[nodiscard]] int size() const { return rows_->rows(); }
  [[nodiscard]] bool symmetric() const override { return rows_ == columns_; }

  [[nodiscard]] double at(int i, int k) const override {
    const double entry = rows_->at(i, k);
    return entry < infinity ? entry : 0;  // a sparse cost's absent entries are infinite
  }

  [[nodiscard]] ThinMatrix times(int direction, const ThinMatrix& in) const override {
    ThinMatrix out(size(), in.cols());
    read_in_order(lines(direction), [&](int i, const Row& row) {
      for (int k = 0; k < row.size; ++k) out.add_to_row(i, row.values[k], in.row(row.column(k)));
    });
    return out;
  }

  void add_squares(const Array<double>& w, Array<double>& out) const override {
    read_in_order(lines(0), [&](int i, const Row& row) {
      for (int k = 0; k < row.size; ++k) {
        const double square = row.values[k] * row.values[k];
        out[i] += square * w[row.column(k)];
        out[row.column(k)] += square * w[i];
      }
    });
  }

 private:
  const CostRows* rows_;
  const CostRows* columns_;
};

}  // namespace kantor::detail
