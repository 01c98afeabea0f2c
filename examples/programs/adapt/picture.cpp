#include "adapt/picture.hpp"

#include <fmt/format.h>

#include "adapt/class_map.hpp"
#include "adapt/class_scatter.hpp"
#include "picture/style.hpp"

namespace kantor::programs {

Canvas draw_adaptation(const AdaptArguments& arguments, const adapt::Domains& domains,
                       const Names& class_names, const Adaptation& result, const PlanRows& plan) {
  // The scatter plot has its legend at its side.
  Canvas canvas(plan.rows > 0 ? 1000 : 1200, 1000);
  const Box page = canvas.bounds().inset(margin);
  const std::string_view method = name_of(arguments.method);
  const adapt::Classes predicted = domains.labels().classes_of(result.predictions);
  if (plan.rows > 0) {
    const Box box = draw_heading(
        canvas, page,
        fmt::format("{}: {} moves a mass of {:.3g}", method,
                    is_joint(arguments.method) ? "one batch's plan" : "the plan", result.plan_mass),
        fmt::format("{} sources by label, {} targets by predicted label", plan.rows, plan.cols));
    draw_class_map(canvas, box, plan, domains.source_classes()(result.plan_sources),
                   predicted(result.plan_targets), class_names);
    return canvas;
  }
  const Matrix& points = result.target_embeddings;
  const Box box = draw_heading(
      canvas, page, fmt::format("{}: the targets by predicted label", method),
      fmt::format(
          "{}{}", trains_network(arguments) ? "the network's embedding" : "the features",
          points.cols() > 2 ? fmt::format(": two principal axes of {}", points.cols()) : ""));
  draw_class_scatter(canvas, box, points, predicted, domains.target_classes(), class_names);
  return canvas;
}

}  // namespace kantor::programs
