#pragma once

// How the plan that a back end leaves becomes the Eigen matrix, or the `LazyPlan`, of a result.

#include <algorithm>
#include <memory>
#include <type_traits>
#include <variant>

#include "kantor/detail/eigen/given_cost.hpp"
#include "kantor/detail/problem/backend.hpp"
#include "kantor/plans.hpp"

namespace kantor::detail {

/// Implements the `Output` of a back end on a `Plan`, for an n x m cost of the type C.
template <class Output, class C>
class PlanWriter;

template <class C>
class PlanWriter<SparseOutput, C> final : public SparseOutput {
 public:
  using Plan = Eigen::SparseMatrix<ScalarOf<C>>;

  PlanWriter(Plan& plan, int n, int m, const C* /*cost*/ = nullptr) : plan_(plan), n_(n), m_(m) {}

  Room make_room(std::int64_t entries) override {
    plan_.resize(n_, m_);
    // A basis has fewer entries than this, so a solver's later plans need no more memory.
    if (entries > 0) plan_.reserve(std::int64_t{n_} + m_);
    plan_.resizeNonZeros(entries);
    return {plan_.outerIndexPtr(), plan_.innerIndexPtr(), {plan_.valuePtr(), entries}};
  }

 private:
  Plan& plan_;
  int n_, m_;
};

/// For memory that is about to be filled.
template <class Scalar>
Reals on_huge_pages(Scalar* data, std::int64_t size) {
  prefer_huge_pages(data, static_cast<std::size_t>(size) * sizeof(Scalar));
  return {data, size};
}

template <class C>
class PlanWriter<DenseOutput, C> final : public DenseOutput {
 public:
  using Plan = Eigen::MatrixX<ScalarOf<C>>;

  PlanWriter(Plan& plan, int n, int m) : plan_(plan), n_(n), m_(m) {}

  Reals make_room() override {
    plan_.resize(n_, m_);
    return on_huge_pages(plan_.data(), plan_.size());
  }

 private:
  Plan& plan_;
  int n_, m_;
};

template <class C>
class PlanWriter<GibbsOutput, C> final : public GibbsOutput {
 public:
  using Scalar = ScalarOf<C>;
  using Plan = std::conditional_t<
      DenseCost<C>, DenseLike<C>,
      std::conditional_t<SparseCost<C>, Eigen::SparseMatrix<Scalar>, LazyPlan<Scalar>>>;

  PlanWriter(Plan& plan, int n, int m, const C* cost) : plan_(plan), cost_(*cost), n_(n), m_(m) {
    if constexpr (DenseCost<C>) {
      require_memory("Sinkhorn: a cost matrix with its dense plan", n, m, 2 * sizeof(Scalar),
                     "pass a PointCloud, a Grid or a function (i, j) -> cost, whose plan is not "
                     "stored, or use NetworkSimplex");
    }
  }

  Reals make_room([[maybe_unused]] const CostRows& rows) override {
    if constexpr (DenseCost<C>) {
      plan_.resize(n_, m_);
      return on_huge_pages(plan_.data(), plan_.size());
    } else if constexpr (SparseCost<C>) {
      copy_pattern(rows);
      return on_huge_pages(along_rows_.valuePtr(), along_rows_.nonZeros());
    }
    return {};
  }

  void finish(const PlanFactors* factors,
              [[maybe_unused]] std::shared_ptr<const Accelerator> accelerator,
              [[maybe_unused]] int threads) override {
    if constexpr (!MatrixCost<C>) {
      GibbsPlan lazy{shared_rows(cost_, n_, m_), std::move(accelerator),
                     factors != nullptr ? *factors : PlanFactors()};
      if (factors == nullptr) lazy.factors.clear(n_, m_);
      lazy.factors.threads = threads;
      plan_ = Plan(std::move(lazy));
    } else if (factors == nullptr) {
      plan_.resize(n_, m_);
      if constexpr (DenseCost<C>) on_huge_pages(plan_.data(), plan_.size());
      plan_.setZero();
    } else if constexpr (SparseCost<C>) {
      plan_ = along_rows_;
    }
  }

 private:
  void copy_pattern(const CostRows& rows) {
    along_rows_.resize(n_, m_);
    along_rows_.reserve(rows.entries());
    read_in_order(rows, [&](int i, const Row& row) {
      along_rows_.startVec(i);
      for (int k = 0; k < row.size; ++k) along_rows_.insertBackByOuterInner(i, row.column(k)) = 0;
    });
    along_rows_.finalize();
  }

  Plan& plan_;
  const C& cost_;
  int n_, m_;
  /// The plan of a sparse cost, in the storage order of that cost.
  std::conditional_t<
      SparseCost<C>,
      Eigen::SparseMatrix<Scalar, is_transposed<C> ? Eigen::ColMajor : Eigen::RowMajor>,
      std::monostate>
      along_rows_;
};

template <class C>
class PlanWriter<LazyOutput, C> final : public LazyOutput {
 public:
  using Plan = LazyPlan<ScalarOf<C>>;

  PlanWriter(Plan& plan, int /*n*/, int /*m*/) : plan_(plan) {}

  void take(GibbsPlan&& plan) override { plan_ = Plan(std::move(plan)); }

 private:
  Plan& plan_;
};

/// The types of the plans that a back end gives for a cost of the type C.
template <class C, class Method>
struct PlanTypes {
  using Writer = PlanWriter<typename BackendTraits<Method>::Output, C>;
  using GromovWriter = PlanWriter<typename BackendTraits<Method>::GromovOutput, C>;
  using ImplicitWriter = PlanWriter<typename BackendTraits<Method>::ImplicitOutput, C>;
  using Plan = typename Writer::Plan;
  using GromovPlan = typename GromovWriter::Plan;
  using ImplicitPlan = typename ImplicitWriter::Plan;
};
template <class C>
struct PlanTypes<C, AnyBackend> {
  using Plan = AnyPlan<ScalarOf<C>>;
  using GromovPlan = Plan;
  using ImplicitPlan = Plan;
};

/// Calls `use` with a back end or, for an `AnyBackend`, with the one that it holds.
template <class Method, class Use>
decltype(auto) with_backend(Method& method, const Use& use) {
  if constexpr (std::same_as<std::remove_const_t<Method>, AnyBackend>) {
    return std::visit(use, method);
  } else {
    return use(method);
  }
}

/// The plan itself or, for an `AnyPlan`, its alternative of the wanted type.
template <class Wanted, class Plan>
Wanted& plan_as(Plan& plan) {
  if constexpr (std::same_as<Plan, Wanted>) {
    return plan;
  } else {
    return std::holds_alternative<Wanted>(plan) ? std::get<Wanted>(plan)
                                                : plan.template emplace<Wanted>();
  }
}

/// A `Driver<Method>` for the back end, or one for each that an `AnyBackend` can hold.
template <template <class> class Driver, class Method>
struct Drivers {
  /// Null until it is first needed.
  std::unique_ptr<Driver<Method>> driver;
};
template <template <class> class Driver, class... Methods>
struct Drivers<Driver, std::variant<Methods...>> : Drivers<Driver, Methods>... {};

}  // namespace kantor::detail
