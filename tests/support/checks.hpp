// What the test files share: the choices to run over, and ways to judge an answer.
#pragma once

#include <array>
#include <functional>
#include <string>

#include "support/catch.hpp"
#include "support/generate.hpp"
#include "support/instance.hpp"
#include "support/oracle.hpp"

namespace testing {

using kantor::Status;

enum class BackEnd { simplex, sinkhorn };

inline constexpr std::array all_back_ends{BackEnd::simplex, BackEnd::sinkhorn};
inline constexpr std::array all_rules{RuleKind::balanced, RuleKind::partial, RuleKind::elastic,
                                      RuleKind::kl,       RuleKind::l2,      RuleKind::tv};
inline constexpr std::array all_entropies{kantor::Entropy::relative, kantor::Entropy::plain};

/// Two plans from `method_of` are this close when they solve one problem with a unique optimum.
inline constexpr double same_plan = 1e-8;

/// The simplex, or Sinkhorn with a tolerance tight enough to compare plans.
AnyBackend method_of(BackEnd back_end, double epsilon = 0.02);

/// What is wrong with an answer, or nothing if it is proven optimal or rightly infeasible.
std::string faults(const Instance& instance, const AnyBackend& method, const Answer& answer);

/// The L1 distance between two plans, as a fraction of the larger mass.
double distance(const Eigen::MatrixXd& first, const Eigen::MatrixXd& second);

/// Whether two answers agree in every bit.
bool identical(const Answer& first, const Answer& second);

/// Whether no member of an answer is NaN and its plan is finite.
bool well_formed(const Answer& answer);

/// The message of the `InvalidInput` that `call` throws, or "accepted".
std::string rejection(const std::function<void()>& call);

/// Checks an exact answer against the oracle, and against the answer by the usual path.
void check_exact_answer(const Instance& instance, const Answer& answer, const Answer& usual);

/// Fails the test unless the solve converges.
Answer converged_answer(const Instance& instance, const AnyBackend& method);

}  // namespace testing

/// Checks that an expression throws `InvalidInput`, with `text` in its message.
// NOLINTNEXTLINE(*-macro-usage): a failure must show the caller's line.
#define CHECK_REFUSED(text, ...) \
  CHECK_THAT(testing::rejection([&] { (void)(__VA_ARGS__); }), ContainsSubstring(text))

CATCH_REGISTER_ENUM(kantor::Status, kantor::Status::converged, kantor::Status::iteration_limit,
                    kantor::Status::infeasible, kantor::Status::stopped, kantor::Status::stalled)
CATCH_REGISTER_ENUM(testing::BackEnd, testing::BackEnd::simplex, testing::BackEnd::sinkhorn)
CATCH_REGISTER_ENUM(testing::RuleKind, testing::RuleKind::balanced, testing::RuleKind::partial,
                    testing::RuleKind::elastic, testing::RuleKind::kl, testing::RuleKind::l2,
                    testing::RuleKind::tv)
CATCH_REGISTER_ENUM(testing::Form, testing::Form::column_major, testing::Form::row_major,
                    testing::Form::sparse_columns, testing::Form::sparse_rows,
                    testing::Form::callable)
