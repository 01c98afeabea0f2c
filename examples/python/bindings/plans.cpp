#include "plans.hpp"

#include <nanobind/stl/pair.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/cost/owned.hpp"
#include "kantor/solve.hpp"
#include "options.hpp"
#include "subjects.hpp"

namespace kantor::python {
namespace {

template <class Held>
std::pair<Eigen::Index, Eigen::Index> plan_shape(const Held& held) {
  return std::visit(
      [](const auto& plan) {
        return std::pair{plan.rows(), plan.cols()};
      },
      held.plan);
}

/// The arrays `data`, `indices` and `indptr` of a `csr_array`.
nb::tuple arrays_by_rows(const HeldSparsePlan& held) {
  const auto arrays = []<class Real>(const Eigen::SparseMatrix<Real>& plan) {
    const Eigen::SparseMatrix<Real, Eigen::RowMajor> rows = plan;
    const auto copy = []<class Item>(const Item* items, Eigen::Index count) {
      return to_numpy(Eigen::VectorX<Item>(Eigen::VectorX<Item>::Map(items, count)));
    };
    return nb::make_tuple(copy(rows.valuePtr(), rows.nonZeros()),
                          copy(rows.innerIndexPtr(), rows.nonZeros()),
                          copy(rows.outerIndexPtr(), rows.rows() + 1));
  };
  return std::visit(arrays, held.plan);
}

nb::object densify(const HeldSparsePlan& held) {
  const auto dense = []<class Real>(const Eigen::SparseMatrix<Real>& plan) {
    detail::require_memory("dense_plan: a plan", plan.rows(), plan.cols(), sizeof(Real),
                           "use the sparse plan");
    // NumPy's zeros take no memory until they are written, and few are.
    nb::object zeros = nb::module_::import_("numpy").attr("zeros")(
        nb::make_tuple(plan.rows(), plan.cols()), std::is_same_v<Real, float> ? "f4" : "f8");
    Real* const entries = nb::cast<nb::ndarray<Real, nb::c_contig>>(zeros, false).data();
    for (Eigen::Index j = 0; j < plan.cols(); ++j) {
      for (typename Eigen::SparseMatrix<Real>::InnerIterator entry(plan, j); entry; ++entry)
        entries[entry.row() * plan.cols() + j] = entry.value();
    }
    return zeros;
  };
  return std::visit(dense, held.plan);
}

/// The array `work(plan)`.
template <class Work>
nb::object from_lazy_plan(const HeldLazyPlan& held, const Work& work) {
  return std::visit(
      [&](const auto& plan) { return to_numpy(computed([&] { return work(plan); }, held.calls)); },
      held.plan);
}

nb::object lazy_product(const HeldLazyPlan& held, nb::handle given, bool transposed) {
  const auto values = copy_of<Eigen::MatrixXd>(given);
  return from_lazy_plan(held, [&](const auto& plan) {
    return transposed ? plan.apply_transpose(values) : plan.apply(values);
  });
}

nb::object lazy_row(const HeldLazyPlan& held, const nb::dict& given) {
  const auto i = Options(given).get<std::int64_t>("i");
  return from_lazy_plan(held, [&](const auto& plan) { return plan.row(i); });
}

/// Calls `visit(name, array)` for each array of a plan's factors. The names are stored in pickles.
template <class Factors, class Visit>
void each_factor(Factors& factors, const Visit& visit) {
  visit("beta", factors.beta);
  visit("row_factors", factors.row_factors);
  visit("row_sums", factors.row_sums);
  visit("column_sums", factors.column_sums);
}

nb::dict stored_factors(const HeldLazyPlan& held) {
  const detail::PlanFactors& factors =
      *std::visit([](const auto& plan) { return &plan.parts().factors; }, held.plan);
  nb::dict fields;
  fields["epsilon"] = factors.epsilon;
  fields["threads"] = factors.threads;
  each_factor(factors, [&](const char* name, const detail::Array<double>& values) {
    fields[name] = to_numpy(Eigen::VectorXd(Eigen::VectorXd::Map(values.data(), values.size())));
  });
  return fields;
}

detail::PlanFactors read_factors(const nb::dict& stored, Calls calls) {
  const Options fields(stored);
  detail::PlanFactors factors;
  fields.read("epsilon", factors.epsilon);
  // The plan may come from a larger machine.
  factors.threads = std::clamp(fields.get<int>("threads"), 1, detail::thread_count("threads", 0));
  limit_threads(factors.threads, calls);
  each_factor(factors, [&](const char* name, detail::Array<double>& values) {
    detail::read_vector(name, fields.get<Eigen::VectorXd>(name), values);
  });
  // A solve may have left these two empty.
  if ((!factors.row_factors.empty() && factors.row_factors.size() != factors.row_sums.size()) ||
      (!factors.column_sums.empty() && factors.column_sums.size() != factors.beta.size())) {
    detail::reject("the stored LazyPlan is damaged: its arrays differ in length");
  }
  return factors;
}

template <class C>
detail::GibbsPlan plan_on(const C& cost, detail::PlanFactors factors) {
  // A solve that stops at once leaves an empty plan, with all that the cost needs to be quick.
  const auto empty = solve(cost, uniform(factors.row_sums.size()), uniform(factors.beta.size()),
                           Sinkhorn{.epsilon = 1, .threads = 1, .time_limit = 0});
  const detail::GibbsPlan& parts = empty.plan.parts();
  return {parts.cost, parts.accelerator, std::move(factors)};
}

void restore_lazy_plan(HeldLazyPlan* self, nb::handle given, const nb::dict& stored) {
  const GivenCost cost(given);
  detail::PlanFactors factors = read_factors(stored, cost.calls());
  const auto restore = [&]<class C>(const C& own) -> HeldLazyPlan {
    if constexpr (detail::MatrixCost<C>) {
      detail::reject("the stored LazyPlan is damaged: its cost is a matrix");
    } else {
      return {LazyPlan<ScalarOf<C>>(plan_on(own, std::move(factors))), cost.calls()};
    }
  };
  new (self) HeldLazyPlan(computed([&] { return cost.visit(restore); }, cost.calls()));
}

/// Every cost, with +inf for a pair that is absent.
detail::RowMajorMatrix matrix_of(const detail::CostRows& cost) {
  detail::require_memory("a pickle of this LazyPlan", cost.rows(), cost.cols(), sizeof(double),
                         "store what you need of it, such as its best_targets");
  detail::RowMajorMatrix matrix(cost.rows(), cost.cols());
  detail::Array<double> buffer;
  for (int i = 0; i < cost.rows(); ++i) {
    detail::checkpoint();
    detail::Row row;
    cost.read(i, 1, &row, buffer);
    matrix.row(i).setConstant(detail::infinity);
    for (int k = 0; k < row.size; ++k) matrix(i, row.column(k)) = row.values[k];
  }
  return matrix;
}

/// The cost of a Gromov plan, which the solver made: two clouds and an offset, or else a matrix.
/// The names are stored in pickles.
nb::dict stored_gradient(const HeldLazyPlan& held) {
  const detail::CostRows& cost =
      *std::visit([](const auto& plan) { return plan.parts().cost.get(); }, held.plan);
  const detail::CloudRows* const cloud = cost.cloud();
  nb::dict fields;
  if (cloud == nullptr || cloud->geometry().form != detail::Geometry::Form::squares ||
      cloud->geometry().scale != 1) {
    fields["matrix"] = to_numpy(computed([&] { return matrix_of(cost); }, held.calls));
    return fields;
  }
  detail::RowMajorMatrix x(cost.rows(), cost.dimension());
  detail::RowMajorMatrix y(cost.cols(), cost.dimension());
  for (int d = 0; d < cost.dimension(); ++d) {
    for (int i = 0; i < cost.rows(); ++i) x(i, d) = cloud->source(i, d);
    for (int j = 0; j < cost.cols(); ++j) y(j, d) = cloud->target(j, d);
  }
  fields["x"] = to_numpy(std::move(x));
  fields["y"] = to_numpy(std::move(y));
  fields["offset"] = cloud->geometry().offset;
  return fields;
}

detail::GibbsPlan plan_on_matrix(const detail::RowMajorMatrix& matrix,
                                 detail::PlanFactors factors) {
  if (matrix.rows() != factors.row_sums.size() || matrix.cols() != factors.beta.size())
    detail::reject("the stored LazyPlan is damaged: its arrays do not fit its cost");
  const auto m = static_cast<int>(matrix.cols());
  const detail::DenseRows<double> rows(matrix.data(), static_cast<int>(matrix.rows()), m, m, 1);
  return {std::make_shared<const detail::OwnedRows>(rows, detail::Orientation::given,
                                                    [](double cost) { return cost; }),
          nullptr, std::move(factors)};
}

HeldLazyPlan restore_gradient_plan(const nb::dict& gradient, const nb::dict& stored, bool single) {
  detail::PlanFactors factors = read_factors(stored, Calls::no_python);
  const Options fields(gradient);
  const bool dense = gradient.contains("matrix");
  const auto matrix = fields.get<detail::RowMajorMatrix>("matrix");
  const auto x = fields.get<detail::RowMajorMatrix>("x");
  const auto y = fields.get<detail::RowMajorMatrix>("y");
  const auto offset = fields.get<double>("offset");
  detail::GibbsPlan plan = computed([&] {
    if (dense) return plan_on_matrix(matrix, std::move(factors));
    return plan_on(PointCloud<double>(x, y, Metric::squared_euclidean, offset), std::move(factors));
  });
  return with_precision(single, [&]<class Real>(Real /*type*/) {
    return HeldLazyPlan{LazyPlan<Real>(std::move(plan))};
  });
}

nb::object best_targets_of_matrix(nb::handle given) {
  const GivenCost plan(given);
  const auto search = []<class Plan>(const Plan& own) -> Eigen::VectorXi {
    if constexpr (detail::MatrixCost<Plan>) {
      return best_targets(own);
    } else {
      detail::reject("plan must be a matrix or a LazyPlan");
    }
  };
  return to_numpy(computed([&] { return plan.visit(search); }));
}

}  // namespace

void bind_plans(nb::module_& module) {
  nb::class_<HeldSparsePlan>(module, "SparsePlan")
      .def_prop_ro("shape", plan_shape<HeldSparsePlan>)
      .def("by_rows", arrays_by_rows)
      .def("to_dense", densify);

  nb::class_<HeldLazyPlan> lazy(module, "LazyPlan");
  lazy.def("__init__", restore_lazy_plan)
      .def_prop_ro("shape", plan_shape<HeldLazyPlan>)
      .def("factors", stored_factors)
      .def("gradient", stored_gradient)
      .def("times", lazy_product)
      .def("row", lazy_row);
  const auto def_array = [&](const char* name, auto work) {
    lazy.def(name, [work](const HeldLazyPlan& held) { return from_lazy_plan(held, work); });
  };
  def_array("source_marginal", [](const auto& plan) { return plan.source_marginal(); });
  def_array("target_marginal", [](const auto& plan) { return plan.target_marginal(); });
  def_array("to_dense", [](const auto& plan) { return plan.to_dense(); });
  def_array("best_targets", [](const auto& plan) { return best_targets(plan); });

  module.def("gradient_plan", restore_gradient_plan);
  module.def("best_targets", best_targets_of_matrix);
}

}  // namespace kantor::python
