#include "align/transfer.hpp"

#include <algorithm>

#include "align/foscttm.hpp"
#include "io/table_file.hpp"
#include "io/text.hpp"

namespace kantor::programs {
namespace {

const Shape& side_of(const AlignProblem& problem, Receiver receiver) {
  return receiver == Receiver::source ? problem.source : problem.target;
}

const Shape& other_side_of(const AlignProblem& problem, Receiver receiver) {
  return receiver == Receiver::source ? problem.target : problem.source;
}

/// The barycentric projection. A point that is matched to nothing has NaN.
Matrix projection(const AlignProblem& problem, const PlanRows& plan, Receiver receiver) {
  const Matrix& points = other_side_of(problem, receiver).points.value();
  const Matrix sums = weighted_sums(plan, receiver, points);
  return sums.leftCols(points.cols()).array().colwise() / sums.col(points.cols()).array();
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
      write_labels(stream, labels,
                   labels_by_vote(plan, receiver, other_side_of(problem, receiver).labels),
                   side_of(problem, receiver).rows.shown);
    });
  };
  add(Receiver::source, arguments.source_projection, arguments.source_predictions);
  add(Receiver::target, arguments.target_projection, arguments.target_predictions);
}

void add_scores(std::vector<Figure>& figures, const AlignArguments& arguments,
                const AlignProblem& problem, const PlanRows& plan, Monitor& monitor) {
  if (const Names& given = problem.target.labels;
      !given.empty() && !problem.source.labels.empty()) {
    const Names found = labels_by_vote(plan, Receiver::target, problem.source.labels);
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
  const auto on_row = [&](Eigen::Index done) {
    if (!monitor.note("points are scored for --paired", done, targets.rows())) throw Interrupted();
  };
  figures.push_back(
      {"foscttm", foscttm(projection(problem, plan, Receiver::source), targets, on_row)});
}

}  // namespace kantor::programs
