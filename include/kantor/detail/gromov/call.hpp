#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "kantor/detail/problem/backend.hpp"
#include "kantor/gromov_types.hpp"

namespace kantor::detail {

/// `GromovOptions` without Eigen, and alpha.
struct GromovSettings {
  double alpha;
  Loss loss;
  const CustomLoss& custom_loss;
  Search search;
  int restarts;
  std::uint64_t seed;
  double tolerance;
  std::int64_t max_iterations;
  MatrixView<const double> start;
  const std::function<bool(const GromovProgress&)>& on_progress;
  std::optional<double> time_limit;
  /// Null, or the columns of that option.
  const CostRows* sparse_start = nullptr;

  [[nodiscard]] bool has_start() const { return start.size() > 0 || sparse_start != nullptr; }
  [[nodiscard]] bool searches() const { return search == Search::thorough && !has_start(); }

  /// Calls `visit(i, j, mass)` for the entries of the start that are not 0.
  void each_of_start(FunctionView<void(int, int, double)> visit) const {
    Array<double> unused;
    for (int j = 0; j < (sparse_start != nullptr ? sparse_start->rows() : start.cols); ++j) {
      heartbeat();
      Row column{.size = static_cast<int>(start.rows)};
      if (sparse_start != nullptr) {
        sparse_start->read(j, 1, &column, unused);
      } else {
        column.values = start.column(j);
      }
      for (int k = 0; k < column.size; ++k) {
        if (column.values[k] != 0) visit(column.column(k), j, column.values[k]);
      }
    }
  }
};

/// A caller's square matrix, whether it is stored or not.
struct StructureLines {
  /// The lines of a `sparse` one are `SparseRows`, which lack its zeros, and those of `points` are
  /// a `CloudRows`.
  enum class Kind { dense, sparse, points, paths };

  /// One object for points, and for the paths of an undirected graph.
  const CostRows& rows;
  const CostRows& columns;
  /// Which of the two is quicker to read.
  Orientation storage = Orientation::given;
  Kind kind = Kind::dense;
  /// The entries of points and paths are divided by this.
  double unit = 1;
  /// About the nanoseconds that a line of paths takes.
  double search_work = 0;

  [[nodiscard]] int size() const { return rows.rows(); }
};

/// Calls its argument with the lines of a caller's structure.
using GivenStructure = FunctionView<void(FunctionView<void(const StructureLines&)>)>;

/// One Gromov solve, whose shapes have been checked.
struct GromovCall {
  /// Null unless the problem is fused.
  const GivenCost* features;
  GivenStructure c1, c2;
  const Problem& weights;
  const AnyRule& rule;
  GromovSettings settings;
  Precision precision;
  /// When a batch must end, by `seconds_now`, whatever the limits of its solves.
  std::optional<double> deadline;
  GromovSummary& summary;
};

/// Takes one call after another to its result, and keeps its memory.
template <class Method, class Output>
class GromovDriver {
 public:
  virtual ~GromovDriver() = default;
  virtual void solve(const GromovCall& call, const Method& method, Output& plan) = 0;
};

/// For two dense structures, and for any others.
template <class Method>
using DenseGromovDriver = GromovDriver<Method, typename BackendTraits<Method>::GromovOutput>;
template <class Method>
using ImplicitGromovDriver = GromovDriver<Method, typename BackendTraits<Method>::ImplicitOutput>;

/// Entry points, defined in engines/gromov.hpp.
template <class Method>
std::unique_ptr<DenseGromovDriver<Method>> make_gromov_driver();
template <class Method>
std::unique_ptr<ImplicitGromovDriver<Method>> make_implicit_gromov_driver();

}  // namespace kantor::detail
