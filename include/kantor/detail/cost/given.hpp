#pragma once

// Costs as they reach the engines.

#include <cstdint>
#include <memory>

#include "kantor/detail/base/views.hpp"
#include "kantor/detail/cost/lattice.hpp"
#include "kantor/detail/cost/rows.hpp"
#include "kantor/metric.hpp"

namespace kantor::detail {

class Accelerator;

/// What the copies of a `PointCloud`, and its plans, share.
struct SharedCloud {
  std::shared_ptr<const CostRows> rows;
  /// What a `Grid` or a `CudaPointCloud` brings for Sinkhorn. It is held here so that it survives
  /// their conversion to a `PointCloud`.
  std::shared_ptr<const Accelerator> accelerator;
};

/// A caller's n x m cost, whatever its type.
class GivenCost {
 public:
  using Use = FunctionView<void(const CostRows&)>;

  /// Back ends read along the storage, so the rows of a column-major cost are its columns.
  Orientation orientation = Orientation::given;
  Precision precision = Precision::doubles;
  /// Null unless the cost is a `PointCloud`.
  const SharedCloud* cloud = nullptr;

  [[nodiscard]] const Accelerator* accelerator() const {
    return cloud != nullptr ? cloud->accelerator.get() : nullptr;
  }

  /// Calls `use` with the rows. Making them may take a pass, so this may throw `Interrupted`.
  virtual void read(Use use) const = 0;
  /// Rows that may outlive the caller's cost, or null if that is a matrix or cannot be copied.
  [[nodiscard]] virtual std::shared_ptr<const CostRows> share() const { return nullptr; }

 protected:
  ~GivenCost() = default;
};

/// A copy of some points, one after another.
class PointTable {
 public:
  PointTable(std::int64_t rows, std::int64_t cols) : rows_(rows), cols_(cols) {
    values_.resize(rows * cols);
  }

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t cols() const { return cols_; }
  [[nodiscard]] double* row(std::int64_t i) { return values_.data() + i * cols_; }
  [[nodiscard]] const double* row(std::int64_t i) const { return values_.data() + i * cols_; }

 private:
  std::int64_t rows_, cols_;
  Array<double> values_;
};

// Entry points, defined in engines/clouds.hpp and engines/grids.hpp.

/// The `CloudRows` of these points.
std::shared_ptr<const CostRows> make_cloud(PointTable x, PointTable y, Metric metric,
                                           double offset);
/// `cost` is the `CloudRows` of the lattice's points.
std::shared_ptr<const Accelerator> make_grid_accelerator(Lattice lattice,
                                                         std::shared_ptr<const CostRows> cost);
/// Writes all of a cost with full rows, column by column.
void write_costs(const CostRows& cost, int threads, Reals matrix);

}  // namespace kantor::detail
