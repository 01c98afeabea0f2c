#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "kantor/detail/base/function_view.hpp"
#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/simd/kernels.hpp"

namespace kantor::detail {

/// The allowed pairs of one source.
struct Row {
  const double* values = nullptr;
  /// Increasing in the rows of a cost; null when the row has every column.
  const int* columns = nullptr;
  int size = 0;

  [[nodiscard]] int column(int k) const { return columns != nullptr ? columns[k] : k; }

  /// Infinite if the pair is not there. The columns must be increasing.
  [[nodiscard]] double at(int j) const {
    if (columns == nullptr) return values[j];
    const int* const found = std::lower_bound(columns, columns + size, j);
    return found != columns + size && *found == j ? values[found - columns] : infinity;
  }

  struct Range {
    double least = infinity;
    double most = -infinity;
  };
  /// Of C[j] - g[j], in a row that lists its columns.
  [[nodiscard]] Range range(const double* g) const {
    Range range;
    for (int k = 0; k < size; ++k) {
      range.least = std::min(range.least, values[k] - g[columns[k]]);
      range.most = std::max(range.most, values[k] - g[columns[k]]);
    }
    return range;
  }

  /// `by_column` in the order of this row's entries, copied to `scratch` only if need be.
  const double* align(const double* by_column, Array<double>& scratch) const {
    if (columns == nullptr) return by_column;
    if (scratch.size() < size) scratch.resize(size);
    for (int k = 0; k < size; ++k) scratch[k] = by_column[columns[k]];
    return scratch.data();
  }

  /// by_column += `entries`, which are in the order of this row's.
  void scatter(const double* entries, double* by_column) const {
    if (columns == nullptr) return kernels().add_scaled(entries, 1, size, by_column);
    for (int k = 0; k < size; ++k) by_column[columns[k]] += entries[k];
  }
};

/// One side of a cost: its rows, or its columns.
enum class Side { sources, targets };

/// One thread's scratch space.
struct Worker {
  Array<double> tile, aligned, values;
  Array<int> indices;

  void make_room(std::ptrdiff_t count) {
    if (values.size() < count) values.resize(count);
    if (indices.size() < count) indices.resize(count);
  }
};

/// Finds the best pairs of rows or of columns without reading them whole.
class PairFinder {
 public:
  /// Asks for the pairs of least C[i, j] - prices[j] in each row i, or else in each column with the
  /// roles exchanged. A partner whose price is -inf takes no part.
  struct Query {
    bool by_column = false;
    const double* prices = nullptr;
    int wanted = 1;
    /// Takes the place of `wanted` if it is given.
    const int* wanted_by_point = nullptr;
    /// A point with no pair below its gate may be passed over; one at -inf always is.
    const double* gates = nullptr;
    /// A pair may be passed over if it beats the worst of those wanted by less than this share of
    /// its terms. Where many tie, as under the Manhattan distance, that saves reading them all. A
    /// point with a pair below its gate still gets one.
    double ties = 0;

    [[nodiscard]] int wanted_of(int point) const {
      return wanted_by_point != nullptr ? wanted_by_point[point] : wanted;
    }
  };
  /// Receives a point and a list, in any order, that includes the `wanted` best of its pairs.
  using Visit = FunctionView<void(int, const Row&, Worker&)>;

  virtual ~PairFinder() = default;
  virtual void find(const Query& query, Array<Worker>& workers, int threads, Visit visit) const = 0;
};

class CloudRows;
class Crew;

/// All that a back end knows of a cost. Every member may be called from several threads at once.
class CostRows {
 public:
  CostRows(int rows, int cols) : rows_(rows), cols_(cols) {}
  CostRows(const CostRows&) = delete;
  CostRows& operator=(const CostRows&) = delete;
  virtual ~CostRows() = default;

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int cols() const { return cols_; }

  /// Points `out[0..count)` at the rows from `first` on, in place or in `buffer`.
  virtual void read(int first, int count, Row* out, Array<double>& buffer) const = 0;
  [[nodiscard]] virtual double at(int i, int j) const = 0;
  /// out[k] = at(i, columns[k]).
  virtual void gather(int i, const Array<int>& columns, double* out) const {
    for (const int j : columns) *out++ = at(i, j);
  }
  struct Entry {
    int row = 0;
    int column = 0;
    double cost = 0;
  };
  /// Fills in many costs at once, for which memory or a network need be waited for only once.
  virtual void look_up(Array<Entry>& entries) const {
    Pace pace;
    for (Entry& entry : entries) {
      pace.add(1);
      entry.cost = at(entry.row, entry.column);
    }
  }
  /// Some rows and columns as a cost of their own, where that is quicker to read than `gather`.
  [[nodiscard]] virtual std::unique_ptr<CostRows> subset(const Array<int>& /*rows*/,
                                                         const Array<int>& /*cols*/) const {
    return nullptr;
  }
  /// Null unless all rows lie in memory as doubles, one straight after another.
  [[nodiscard]] virtual const double* contiguous() const { return nullptr; }
  /// Null unless there is a quicker way to the best pairs than `read`.
  [[nodiscard]] virtual const PairFinder* finder() const { return nullptr; }
  /// Null unless this is the cost between two clouds.
  [[nodiscard]] virtual const CloudRows* cloud() const { return nullptr; }
  /// Null unless several processes hold this cloud, and divide the work on it.
  [[nodiscard]] virtual const Crew* crew() const { return nullptr; }

  /// That of the points, for the cost between two clouds, and otherwise 0.
  [[nodiscard]] virtual int dimension() const { return 0; }

  /// The number of entries in the rows before row i.
  [[nodiscard]] virtual std::int64_t entries_before(int i) const { return std::int64_t{i} * cols_; }
  [[nodiscard]] std::int64_t entries() const { return entries_before(rows_); }
  [[nodiscard]] bool sparse() const { return entries() < std::int64_t{rows_} * cols_; }
  /// Whether a row's cheap pairs are so few and so scattered that a sample would miss them.
  [[nodiscard]] virtual bool defies_sampling() const { return false; }
  /// Whether the costs are in memory, so that a back end may take as much again.
  [[nodiscard]] virtual bool resident() const { return false; }
  /// Set if, by construction, every cost is finite and at least this.
  [[nodiscard]] virtual std::optional<double> known_floor() const { return std::nullopt; }

 protected:
  /// Implements `read` for rows that `fill(i, values)` computes one at a time.
  template <class Fill>
  void read_filled(int first, int count, Row* out, Array<double>& buffer, const Fill& fill) const {
    buffer.resize(std::int64_t{count} * cols_);
    for (int r = 0; r < count; ++r) {
      double* values = buffer.data() + std::int64_t{r} * cols_;
      fill(first + r, values);
      out[r] = {.values = values, .size = cols_};
    }
  }

  /// Implements `at` for a cost whose entries can only be computed a row at a time.
  [[nodiscard]] double at_from_row(int i, int j) const {
    Array<double> buffer;
    Row row;
    read(i, 1, &row, buffer);
    return row.at(j);
  }

  /// Implements `gather` for a cost whose entries are much slower to compute alone than in a row.
  void gather_from_row(int i, const Array<int>& columns, double* out) const {
    constexpr int slower = 32;
    if (slower * columns.size() < cols_) return CostRows::gather(i, columns, out);
    Array<double> buffer;
    Row row;
    read(i, 1, &row, buffer);
    for (const int j : columns) *out++ = row.at(j);
  }

 private:
  int rows_;
  int cols_;
};

/// Calls `visit(i, row)` for each row in turn, on this thread and with checkpoints.
template <class Visit>
void read_in_order(const CostRows& cost, const Visit& visit) {
  Array<double> buffer;
  Pace pace;
  for (int i = 0; i < cost.rows(); ++i) {
    Row row;
    cost.read(i, 1, &row, buffer);
    pace.add(1 + row.size);
    visit(i, row);
  }
}

}  // namespace kantor::detail
