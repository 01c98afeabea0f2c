#include "transport/picture.hpp"

#include <fmt/format.h>

#include <string>

#include "picture/cloud_picture.hpp"
#include "picture/flow.hpp"
#include "picture/heat_map.hpp"
#include "picture/projection.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

HeatMapSide side_of_map(const char* title, const Eigen::VectorXd& weights, const Names& names) {
  HeatMapSide side{.weights = weights, .title = title};
  for (const std::string& name : names) {
    side.names.push_back({static_cast<double>(side.names.size()), name});
  }
  return side;
}

}  // namespace

Canvas draw_solution(const Problem& problem, const AnyRule& rule, const Solution& solution,
                     const PlanRows& plan) {
  const auto* const grid = std::get_if<PixelGrid>(&problem.cost);
  const std::string size = grid != nullptr
                               ? fmt::format("{} × {} pixels", grid->width, grid->height)
                               : fmt::format("{} × {}", plan.rows, plan.cols);
  const std::string title = fmt::format("{} transport, {}", title_of(rule), size);
  std::string subtitle = fmt::format("mass {:.6g}, cost {:.6g}", solution.mass, solution.cost);
  const auto* const clouds = std::get_if<Clouds>(&problem.cost);
  if (clouds != nullptr && clouds->source.cols() > 2) {
    subtitle += fmt::format("; two principal axes of {}", clouds->source.cols());
  }

  Canvas canvas(1000, 1000);
  Box box = draw_heading(canvas, canvas.bounds().inset(margin), title, subtitle);
  if (grid != nullptr) {
    draw_flow(canvas, box, grid->width, problem.source_weights, problem.target_weights, plan);
  } else if (clouds == nullptr) {
    draw_heat_map(canvas, box, side_of_map("source", problem.source_weights, problem.source_names),
                  side_of_map("target", problem.target_weights, problem.target_names), plan);
  } else {
    draw_cloud_legend(canvas, take_legend_line(box));
    draw_clouds(canvas, box, project_together(clouds->source, clouds->target, clouds->columns),
                problem.source_weights, problem.target_weights, plan, solution.mass);
  }
  return canvas;
}

}  // namespace kantor::programs
