#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>

#include "kantor/core/watch.hpp"
#include "kantor/cost/types.hpp"
#include "kantor/gromov/entropic_path.hpp"
#include "kantor/gromov/exact_path.hpp"
#include "kantor/gromov/search/multistart.hpp"

namespace kantor::detail {

template <class Method>
using PathOf = std::conditional_t<std::is_same_v<Method, Sinkhorn>, EntropicPath, ExactPath>;

/// Stands for the feature cost of a problem that has none.
struct NoFeatures {};

inline void check_options(const GromovOptions& options, double alpha, int n, int m) {
  if (!(alpha >= 0 && alpha <= 1)) reject("alpha is ", alpha, ", but must be from 0 to 1");
  if (options.loss < Loss::squared || options.loss > Loss::kl) {
    reject("GromovOptions::loss is ", static_cast<int>(options.loss), ", not a Loss");
  }
  if (options.custom_loss && options.loss != Loss::squared) {
    reject(
        "GromovOptions::loss and GromovOptions::custom_loss are both set, but there is one loss");
  }
  if (options.search != Search::thorough && options.search != Search::quick) {
    reject("GromovOptions::search is ", static_cast<int>(options.search), ", not a Search");
  }
  if (options.restarts < 0) {
    reject("GromovOptions::restarts is ", options.restarts, ", but must not be negative");
  }
  if (!(options.tolerance > 0 && options.tolerance < infinity)) {
    reject("GromovOptions::tolerance is ", options.tolerance, ", but must be positive and finite");
  }
  if (options.max_iterations < 0) {
    reject("GromovOptions::max_iterations is ", options.max_iterations,
           ", but must not be negative");
  }
  const Eigen::MatrixXd& start = options.start;
  if (start.size() > 0 && (start.rows() != n || start.cols() != m)) {
    reject("GromovOptions::start is ", start.rows(), " x ", start.cols(), ", but the problem is ",
           n, " x ", m);
  }
  for (Eigen::Index k = 0; k < start.size(); ++k) {
    if (!(start(k) >= 0 && start(k) < infinity)) {
      reject("GromovOptions::start(", k % n, ", ", k / n, ") is ", start(k),
             ", but must be finite and not negative");
    }
  }
}

template <class Matrix>
void check_structure_shape(const char* name, const Matrix& matrix, const char* side, int size) {
  if (matrix.rows() != size || matrix.cols() != size) {
    reject(name, " is ", matrix.rows(), " x ", matrix.cols(), ", but ", side, " has ", size,
           " weights, so it must be ", size, " x ", size,
           matrix.rows() == size ? "; pairwise_distances makes that of points" : "");
  }
}

/// Binds `structure` to a caller's square matrix for as long as `use()` runs.
template <class Matrix, class Use>
void with_structure(const char* name, const Matrix& matrix, Structure& structure, const Use& use) {
  const auto size = static_cast<int>(matrix.rows());
  if constexpr (ReadableInPlace<Matrix>) {
    using Lines = DenseRows<ScalarOf<Matrix>>;
    const Lines rows(matrix.data(), size, size, matrix.rowStride(), matrix.colStride());
    const Lines columns(matrix.data(), size, size, matrix.colStride(), matrix.rowStride());
    structure.bind(name, rows, columns, Matrix::IsRowMajor);
    use();
  } else {
    require_memory(name, size, size, sizeof(ScalarOf<Matrix>), use_a_sample);
    const DenseLike<Matrix> evaluated = matrix.template cast<ScalarOf<Matrix>>().matrix();
    with_structure(name, evaluated, structure, use);
  }
}

/// Takes a caller's arguments through the search to a result.
template <class Method>
class GromovDriver {
 public:
  /// When all solves must end, by `seconds_now`, whatever their own limits.
  std::optional<double> deadline;

  template <class Source, class Target, class Rule>
  void read_rule(const Source& source, const Target& target, const Rule& rule) {
    read_weights(source, target, masses_.weights);
    masses_.rule = rule;
    model_.problem = masses_.weights;
    apply_rule(rule, model_.problem);
  }

  template <class C, class First, class Second, class Plan>
  void solve(const C& cost, const First& c1, const Second& c2, double alpha,
             const GromovOptions& options, const Method& method, GromovResult<Plan>& result) {
    const int n = model_.n();
    const int m = model_.m();
    check_options(options, alpha, n, m);
    check_structure_shape("c1", c1, "source", n);
    check_structure_shape("c2", c2, "target", m);
    if constexpr (!std::is_same_v<C, NoFeatures>) check_shape(cost, n, m);
    const std::size_t buffers = (entropic ? 6U : 2U) + (searches(options) ? 4U : 0U);
    require_memory("a Gromov problem", n, m, buffers * sizeof(double), use_a_sample);

    const Watch<Progress>::Callback nobody;
    const Watch<Progress> shared_limit("a batch's time_limit", time_left(), nobody);
    Watch<GromovProgress> watch("GromovOptions::time_limit", options.time_limit,
                                options.on_progress, {.objective = infinity, .gap = infinity});
    Watch<Progress> back_end(entropic ? "Sinkhorn::time_limit" : "NetworkSimplex::time_limit",
                             method.time_limit, method.on_progress, {.marginal_error = 1});
    Method watched = method;
    watched.on_progress = back_end.callback();
    watched.time_limit.reset();

    const int threads =
        search_.path().configure(watched, std::is_same_v<typename Plan::Scalar, float>);
    read_options(alpha, options);
    search_.open(model_, options, watch, threads);
    const bool finished = completes([&] {
      read_features(cost, threads);
      with_structure("c1", c1, model_.structures.first, [&] {
        with_structure("c2", c2, model_.structures.second, [&] {
          model_.structures.check_domain();
          model_.tensor.bind(model_.structures, threads);
          search_.run(masses_, result.plan);
        });
      });
    });
    search_.close(!finished, result);
  }

 private:
  static constexpr bool entropic = std::is_same_v<Method, Sinkhorn>;

  [[nodiscard]] std::optional<double> time_left() const {
    if (!deadline) return std::nullopt;
    return std::max(0.0, *deadline - seconds_now());
  }

  void read_options(double alpha, const GromovOptions& options) {
    model_.alpha = alpha;
    model_.tolerance = options.tolerance;
    model_.structures.loss = options.loss;
    model_.structures.custom = options.custom_loss ? &options.custom_loss : nullptr;
    model_.penalty.bind(model_.problem);
  }

  template <class C>
  void read_features(const C& cost, int threads) {
    model_.features.clear();
    if constexpr (!std::is_same_v<C, NoFeatures>) {
      with_rows(cost, model_.n(), model_.m(), threads, stored_cost_,
                [&](const CostRows& rows) { model_.features.read(rows, is_transposed<C>); });
    }
  }

  CostStore stored_cost_;
  GromovModel model_;
  GivenMasses masses_;
  Multistart<PathOf<Method>> search_;
};

}  // namespace kantor::detail
