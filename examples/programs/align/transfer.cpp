#include "align/transfer.hpp"

#include <algorithm>
#include <map>

#include "align/foscttm.hpp"
#include "io/table_file.hpp"
#include "io/text.hpp"

namespace kantor::programs {
namespace {

/// The side whose points get values from the other.
enum class Receiver { source, target };

const Shape& side_of(const AlignProblem& problem, Receiver receiver) {
  return receiver == Receiver::source ? problem.source : problem.target;
}

const Shape& other_side_of(const AlignProblem& problem, Receiver receiver) {
  return receiver == Receiver::source ? problem.target : problem.source;
}

/// Calls `visit(receiving point, giving point, mass)` for each entry.
template <class Visit>
void each_move(const PlanRows& plan, Receiver receiver, const Visit& visit) {
  for (Eigen::Index i = 0; i < plan.rows; ++i) {
    for (const Move& move : plan.row(i))
      receiver == Receiver::source ? visit(i, move.target, move.mass)
                                   : visit(move.target, i, move.mass);
  }
}

/// The barycentric projection. A point that is matched to nothing has NaN.
Matrix projection(const AlignProblem& problem, const PlanRows& plan, Receiver receiver) {
  const Matrix& points = other_side_of(problem, receiver).points.value();
  Matrix sums = Matrix::Zero(side_of(problem, receiver).rows.size, points.cols());
  Eigen::ArrayXd masses = Eigen::ArrayXd::Zero(sums.rows());
  each_move(plan, receiver, [&](Eigen::Index to, Eigen::Index from, double mass) {
    sums.row(to) += mass * points.row(from);
    masses[to] += mass;
  });
  return sums.array().colwise() / masses;
}

/// The class that each point shares most mass with, or "" if it shares none with a labelled point.
Names predictions(const AlignProblem& problem, const PlanRows& plan, Receiver receiver) {
  const Names& labels = other_side_of(problem, receiver).labels;
  std::vector<std::map<std::string_view, double>> votes(
      static_cast<std::size_t>(side_of(problem, receiver).rows.size));
  each_move(plan, receiver, [&](Eigen::Index to, Eigen::Index from, double mass) {
    const std::string& label = labels[static_cast<std::size_t>(from)];
    if (!label.empty()) votes[static_cast<std::size_t>(to)][label] += mass;
  });
  Names best;
  for (const auto& masses : votes) {
    const auto most = std::ranges::max_element(masses, {}, [](auto& vote) { return vote.second; });
    best.emplace_back(masses.empty() ? "" : most->first);
  }
  return best;
}

}  // namespace

void add_transfers(Outputs& outputs, const AlignArguments& arguments, const AlignProblem& problem,
                   const PlanRows& plan) {
  const auto add = [&](Receiver receiver, const std::string& places, const std::string& labels) {
    outputs.add_table(places, [=, &problem, &plan](std::ostream& stream) {
      write_table(stream, places, projection(problem, plan, receiver),
                  side_of(problem, receiver).rows.shown, other_side_of(problem, receiver).columns);
    });
    outputs.add_table(labels, [=, &problem, &plan](std::ostream& stream) {
      write_labels(stream, labels, predictions(problem, plan, receiver),
                   side_of(problem, receiver).rows.shown);
    });
  };
  add(Receiver::source, arguments.source_projection, arguments.source_predictions);
  add(Receiver::target, arguments.target_projection, arguments.target_predictions);
}

void add_scores(std::vector<Figure>& figures, const AlignArguments& arguments,
                const AlignProblem& problem, const PlanRows& plan) {
  if (const Names& given = problem.target.labels;
      !given.empty() && !problem.source.labels.empty()) {
    const Names found = predictions(problem, plan, Receiver::target);
    const bool exact = arguments.common.formats.input("target-labels", "").format.match_case;
    double agreeing = 0;
    for (std::size_t j = 0; j < given.size(); ++j) {
      const bool same = exact ? found[j] == given[j] : lower_case(found[j]) == lower_case(given[j]);
      if (same && !given[j].empty()) ++agreeing;
    }
    const auto known = std::ssize(given) - std::ranges::count(given, "");
    figures.push_back({"label_agreement", agreeing / static_cast<double>(known)});
  }
  if (!arguments.paired) return;
  Matrix targets = problem.target.points.value();
  if (!problem.partners.empty()) targets = targets(problem.partners, Eigen::indexing::all).eval();
  figures.push_back({"foscttm", foscttm(projection(problem, plan, Receiver::source), targets)});
}

}  // namespace kantor::programs
