#include "align/problem.hpp"

#include <kantor/memory.hpp>

#include <algorithm>
#include <cmath>
#include <ostream>
#include <utility>

#include "command/totals.hpp"
#include "io/cells.hpp"
#include "io/error.hpp"
#include "io/input.hpp"
#include "io/labels.hpp"
#include "io/pairs.hpp"

namespace kantor::programs {
namespace {

Sheet read_cloud(const Input& input, const StructureOptions& options, std::ostream& messages) {
  Sheet sheet = read_points(input, messages);
  if (resembles_distances(sheet.values))
    messages << input.path << ": read as points; if it holds distances, add --distances\n";
  if (!options.unit_rows) return sheet;
  for (Eigen::Index i = 0; i < sheet.values.rows(); ++i) {
    if (sheet.values.row(i).isZero(0))
      throw UserError("{}: point {}, counting from 0, is all zeros, which --unit-rows cannot scale",
                      input.path, i);
    sheet.values.row(i).stableNormalize();
  }
  return sheet;
}

/// A shape that still lacks its weights and labels.
Shape read_side(const Input& input, const StructureOptions& options, std::ostream& messages) {
  if (options.graphs) {
    GraphFile graph = read_graph(input, messages);
    return {.graph = graph.values, .rows = std::move(graph.nodes)};
  }
  if (options.distances) {
    Sheet sheet = read_distances(input, messages);
    return {.structure = Eigen::MatrixXd(sheet.values), .rows = std::move(sheet.rows)};
  }
  Sheet sheet = read_cloud(input, options, messages);
  return {.points = std::move(sheet.values), .rows = sheet.rows, .columns = sheet.columns.shown};
}

/// Only the squared loss can do without matrices. The system would often grant them, and kill the
/// process as they are filled.
void check_room_for_matrices(Eigen::Index sources, Eigen::Index targets) {
  const auto n = static_cast<double>(sources);
  const auto m = static_cast<double>(targets);
  const double bytes = sizeof(double) * (n * n + m * m + n * m);
  const double limit = memory_limit();
  if (bytes <= limit) return;
  throw UserError(
      "aligning {} points with {} under this --loss needs at least {:.1f} GB of memory for the "
      "distances within each set and the matching, but there are only {:.1f} GB; use --loss "
      "squared, which stores no distances, or align a sample of the points",
      sources, targets, bytes / 1e9, limit / 1e9);
}

/// What data frames write for no label becomes "".
Names read_classes(const Input& input, const Axis& rows, std::ostream& messages) {
  Names labels = read_labels(input, rows, {}, messages);
  std::ranges::replace_if(labels, is_missing, "");
  return labels;
}

void weigh_and_label(Shape& shape, const std::string& side, const std::string& weights,
                     const std::string& labels, const Formats& formats, std::ostream& messages) {
  shape.weights = read_weights(formats.input(side + "-weights", weights), shape.rows, messages);
  if (!std::isfinite(shape.weights.sum())) throw UserError("{}: the total overflows", weights);
  if (!labels.empty())
    shape.labels = read_classes(formats.input(side + "-labels", labels), shape.rows, messages);
}

std::vector<Eigen::Index> partners_of(const AlignProblem& problem, const Input& target) {
  const Axis& sources = problem.source.rows;
  const Axis& targets = problem.target.rows;
  if (sources.size != targets.size || sources.size < 2) {
    throw UserError(
        "--paired needs as many targets as sources, and two or more, but there are {} and {}",
        targets.size, sources.size);
  }
  return naming_file(target.path, [&] {
    return match_names(targets.names, sources, Unrelated::refuse, target.format);
  });
}

void check_equal_totals(const AlignProblem& problem) {
  const double source = problem.source.weights.sum();
  const double target = problem.target.weights.sum();
  if (std::abs(source - target) <= accepted_imbalance * std::max(source, target)) return;
  throw UserError(
      "the source's weights sum to {:.9g} and the target's to {:.9g}; give --source-weights and "
      "--target-weights with equal totals, or choose --rule partial, or unbalanced with a finite "
      "--tau",
      source, target);
}

}  // namespace

AlignProblem read_problem(const AlignArguments& arguments, const AnyRule& rule,
                          std::ostream& messages) {
  const CommonOptions& common = arguments.common;
  const Formats& formats = common.formats;
  const Input target_file = formats.input("target", arguments.target);
  AlignProblem problem{
      .source = read_side(formats.input("source", arguments.source), arguments.structure, messages),
      .target = read_side(target_file, arguments.structure, messages)};
  const Axis& sources = problem.source.rows;
  const Axis& targets = problem.target.rows;
  if (arguments.loss.value_or(Loss::squared) != Loss::squared)
    check_room_for_matrices(sources.size, targets.size);
  weigh_and_label(problem.source, "source", common.source_weights, arguments.source_labels, formats,
                  messages);
  weigh_and_label(problem.target, "target", common.target_weights, arguments.target_labels, formats,
                  messages);
  if (const Input file = formats.input("cost", arguments.cost); !file.path.empty()) {
    problem.cost =
        arranged(read_costs(file, arguments.offset, messages), sources, targets, file.format);
    problem.alpha = arguments.alpha;
  }
  if (!arguments.start.empty())
    problem.start = read_plan(formats.input("start", arguments.start), sources, targets, messages);
  if (arguments.paired) problem.partners = partners_of(problem, target_file);
  absorb_rounding(rule, problem.source.weights, problem.target.weights, messages);
  if (moves_everything(rule)) check_equal_totals(problem);
  return problem;
}

}  // namespace kantor::programs
