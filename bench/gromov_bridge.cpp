// The Gromov solvers behind a C interface. gromov_bridge.py mirrors the structures below.

#include <kantor/kantor.hpp>

#include <Eigen/Core>

#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <span>

namespace bridge {

/// A problem between uniform weights, and its answer. Matrices are stored by rows.
struct GromovJob {
  std::int64_t rows;
  std::int64_t cols;
  const double* c1;
  const double* c2;
  const double* cost;  ///< Null for plain Gromov-Wasserstein.
  double alpha;
  double mass;  ///< Of a partial plan; zero selects `Balanced`.
  double* plan;
  double objective;
  double lower_bound;
  std::int64_t iterations;
  bool converged;
};

struct GromovSettings {
  double epsilon;  ///< Zero selects the network simplex.
  std::int32_t loss;
  std::int32_t restarts;
  std::int32_t threads;
  bool quick;
};

namespace {

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using View = Eigen::Map<const RowMajorMatrix>;

void run(auto& solver, GromovJob& job) {
  const View c1(job.c1, job.rows, job.rows);
  const View c2(job.c2, job.cols, job.cols);
  const Eigen::VectorXd a = kantor::uniform(job.rows);
  const Eigen::VectorXd b = kantor::uniform(job.cols);
  const auto solve_under = [&](auto rule) -> const auto& {
    if (job.cost == nullptr) return solver.solve(c1, c2, a, b, rule);
    return solver.solve_fused(View(job.cost, job.rows, job.cols), c1, c2, a, b, job.alpha, rule);
  };
  const auto& result =
      job.mass > 0 ? solve_under(kantor::Partial{job.mass}) : solve_under(kantor::Balanced{});
  Eigen::Map<RowMajorMatrix>(job.plan, job.rows, job.cols) = result.plan;
  job.objective = result.objective;
  job.lower_bound = result.lower_bound;
  job.iterations = result.iterations;
  job.converged = result.status == kantor::Status::converged;
}

void run_all(std::span<GromovJob> jobs, const kantor::GromovOptions& options, const auto& method) {
  if (jobs.size() == 1) {
    kantor::GromovSolver solver(options, method);
    return run(solver, jobs[0]);
  }
  const auto run_one = [&](auto& solver, int k) { run(solver, jobs[static_cast<std::size_t>(k)]); };
  kantor::gromov_batch(static_cast<int>(jobs.size()), run_one, options, method);
}

}  // namespace

/// Returns the seconds taken, or -1 after printing an error.
extern "C" [[gnu::visibility("default")]] double kantor_gromov(GromovJob* jobs, std::size_t count,
                                                               const GromovSettings* settings) {
  const kantor::GromovOptions options{
      .loss = static_cast<kantor::Loss>(settings->loss),
      .restarts = settings->restarts,
      .search = settings->quick ? kantor::Search::quick : kantor::Search::thorough};
  const auto start = std::chrono::steady_clock::now();
  try {
    if (settings->epsilon == 0) {
      run_all({jobs, count}, options, kantor::NetworkSimplex{.threads = settings->threads});
    } else {
      run_all({jobs, count}, options,
              kantor::Sinkhorn{.epsilon = settings->epsilon, .threads = settings->threads});
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return -1;
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace bridge
