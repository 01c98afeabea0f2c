#include "adapt/problem.hpp"

#include <utility>

#include "io/input.hpp"

namespace kantor::programs {

adapt::Domains domains_of(const Matrix& source, const SourceLabels& given, const Matrix& target,
                          const adapt::Classes& known) {
  const adapt::LabelSet& labels = given.classes.labels;
  adapt::Label unknown = -1;
  while (labels.class_of(unknown) >= 0) --unknown;
  const Integers known_labels = known.unaryExpr([&](int k) { return k < 0 ? unknown : labels[k]; });
  return {source, given.labels, target, known_labels, unknown};
}

AdaptProblem read_problem(const AdaptArguments& arguments, std::ostream& messages) {
  const Formats& formats = arguments.formats;
  const Sheet source = read_points(formats.input("source", arguments.source), messages);
  const SourceLabels given = read_source_labels(arguments, source.rows, messages);
  const Input target_file = formats.input("target", arguments.target);
  const Sheet target =
      needs_one_space(arguments.method)
          ? read_points_like(
                target_file, source.columns,
                fmt::format(
                    "--method {} needs the same, though gw-otda, fgw-jdot and deep-fgw-jdot do not",
                    name_of(arguments.method)),
                messages)
          : read_points(target_file, messages);
  const adapt::Classes known = read_known_classes(arguments, given.classes, target.rows, messages);
  Sheet more;
  if (!arguments.new_points.empty()) {
    more = read_points_like(formats.input("new-points", arguments.new_points), target.columns,
                            "--new-points must be like the target", messages);
  }
  return {domains_of(source.values, given, target.values, known),
          std::move(more.values),
          given.classes,
          source.rows,
          target.rows,
          more.rows,
          target.columns};
}

}  // namespace kantor::programs
