// kantor::solve behind a C interface, so that Python can hand the same arrays to kantor and to its
// peers. bridge.py mirrors the enumerations and structures below.

#include <kantor/kantor.hpp>

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

namespace bridge {

enum class Layout : std::int32_t { row_major, column_major, sparse };
enum class Rule : std::int32_t { balanced, partial, kl, l2, tv, elastic };

struct Request {
  std::int64_t rows;
  std::int64_t cols;
  const void* cost;  ///< By columns under Layout::column_major, otherwise by rows.
  const double* source;
  const double* target;
  double mass;
  double tau_source;
  double tau_target;
  double epsilon;  ///< Zero selects the network simplex.
  double tolerance;
  Layout layout;
  Rule rule;
  std::int32_t threads;
  bool plain_entropy;
  bool regularise_slack;
  bool single_precision;  ///< The cost holds floats. Only balanced and by rows, to compile sooner.
};

struct Reply {
  double* plan;  ///< The caller's rows x cols buffer, by rows.
  double* f;
  double* g;
  double mass_potential;
  double cost;
  double objective;
  double mass;
  double seconds;  ///< Of the whole call to kantor::solve.
  std::int64_t iterations;
  std::array<char, 32> status;  ///< A Status, "invalid" for InvalidInput, or else "error".
  std::array<char, 512> message;
};

namespace {

template <class Scalar>
using RowMajor = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Matrix>
Eigen::Map<const Matrix> cost_as(const Request& request) {
  return {static_cast<const typename Matrix::Scalar*>(request.cost), request.rows, request.cols};
}

template <std::size_t Size>
void write(std::array<char, Size>& field, std::string_view text) {
  field.fill('\0');
  text.copy(field.data(), Size - 1);
}

Eigen::SparseMatrix<double> allowed_pairs(const Eigen::Map<const RowMajor<double>>& cost) {
  Eigen::SparseMatrix<double> sparse(cost.rows(), cost.cols());
  for (Eigen::Index j = 0; j < cost.cols(); ++j) {
    for (Eigen::Index i = 0; i < cost.rows(); ++i) {
      if (std::isfinite(cost(i, j))) sparse.insert(i, j) = cost(i, j);
    }
  }
  sparse.makeCompressed();
  return sparse;
}

// Each of the next three calls `use` with one of the choices that make up a problem.

void with_cost(const Request& request, const auto& use) {
  const auto by_rows = cost_as<RowMajor<double>>(request);
  switch (request.layout) {
    case Layout::row_major:
      return use(by_rows);
    case Layout::column_major:
      return use(cost_as<Eigen::MatrixXd>(request));
    case Layout::sparse:
      return use(allowed_pairs(by_rows));
  }
  throw std::logic_error("unknown layout");
}

void with_rule(const Request& request, const auto& use) {
  const auto unbalanced = [&](kantor::Divergence divergence) {
    return kantor::Unbalanced{.tau_source = request.tau_source,
                              .tau_target = request.tau_target,
                              .divergence = divergence};
  };
  switch (request.rule) {
    case Rule::balanced:
      return use(kantor::Balanced{});
    case Rule::partial:
      return use(kantor::Partial{.mass = request.mass});
    case Rule::kl:
      return use(unbalanced(kantor::Divergence::kl));
    case Rule::l2:
      return use(unbalanced(kantor::Divergence::l2));
    case Rule::tv:
      return use(unbalanced(kantor::Divergence::tv));
    case Rule::elastic:
      return use(kantor::Elastic{.regularise_slack = request.regularise_slack});
  }
  throw std::logic_error("unknown rule");
}

void with_back_end(const Request& request, const auto& use) {
  if (request.epsilon == 0) return use(kantor::NetworkSimplex{.threads = request.threads});
  kantor::Sinkhorn sinkhorn{.epsilon = request.epsilon, .tolerance = request.tolerance};
  sinkhorn.threads = request.threads;
  sinkhorn.entropy = request.plain_entropy ? kantor::Entropy::plain : kantor::Entropy::relative;
  use(sinkhorn);
}

void solve(const Request& request, const auto& cost, const auto& rule, const auto& back_end,
           Reply& reply) {
  const Eigen::Map<const Eigen::VectorXd> source(request.source, request.rows);
  const Eigen::Map<const Eigen::VectorXd> target(request.target, request.cols);

  const auto start = std::chrono::steady_clock::now();
  const auto result = kantor::solve(cost, source, target, rule, back_end);
  reply.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  Eigen::Map<RowMajor<double>>(reply.plan, request.rows, request.cols) =
      result.plan.template cast<double>();
  Eigen::Map<Eigen::VectorXd>(reply.f, request.rows) = result.f.template cast<double>();
  Eigen::Map<Eigen::VectorXd>(reply.g, request.cols) = result.g.template cast<double>();
  reply.mass_potential = result.mass_potential;
  reply.cost = result.cost;
  reply.objective = result.objective;
  reply.mass = result.mass;
  reply.iterations = result.iterations;
  write(reply.status, kantor::to_string(result.status));
}

void solve(const Request& request, Reply& reply) {
  const auto solve_under = [&](const auto& cost, const auto& rule) {
    with_back_end(request,
                  [&](const auto& back_end) { solve(request, cost, rule, back_end, reply); });
  };
  if (!request.single_precision) {
    with_cost(request, [&](const auto& cost) {
      with_rule(request, [&](const auto& rule) { solve_under(cost, rule); });
    });
  } else if (request.rule == Rule::balanced && request.layout == Layout::row_major) {
    solve_under(cost_as<RowMajor<float>>(request), kantor::Balanced{});
  } else {
    throw std::logic_error("the bridge takes floats only for balanced problems, by rows");
  }
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const char* kantor_build() {
  static const std::string build =
      std::string(KANTOR_BUILD ", ") + kantor::detail::kernels().name + " kernels";
  return build.c_str();
}

extern "C" [[gnu::visibility("default")]] void kantor_solve(const Request* request, Reply* reply) {
  try {
    solve(*request, *reply);
  } catch (const kantor::InvalidInput& error) {
    write(reply->status, "invalid");
    write(reply->message, error.what());
  } catch (const std::exception& error) {
    write(reply->status, "error");
    write(reply->message, error.what());
  }
}

}  // namespace bridge
