#include "align/picture.hpp"

#include <fmt/format.h>

#include <string>

#include "picture/embedding.hpp"
#include "picture/matching.hpp"
#include "picture/projection.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

FlatShape flatten(const Shape& shape, const char* side) {
  std::string caption = fmt::format("{}, {} points", side, shape.weights.size());
  if (!shape.points) {
    return {embed(shape.structure), shape.weights, caption + ": placed by their distances"};
  }
  if (shape.points->cols() > 2) {
    caption += fmt::format(": two principal axes of {}", shape.points->cols());
  }
  return {project(*shape.points), shape.weights, caption};
}

}  // namespace

Canvas draw_alignment(const AlignProblem& problem, const AnyRule& rule,
                      const GromovSummary& summary, const PlanRows& plan) {
  Canvas canvas(1400, 840);
  Box box = draw_heading(
      canvas, canvas.bounds().inset(margin),
      fmt::format("{} {}Gromov-Wasserstein", title_of(rule), problem.cost ? "fused " : ""),
      fmt::format("mass {:.6g}, objective {:.6g}", summary.mass, summary.objective));
  draw_matching_legend(canvas, take_legend_line(box));
  draw_matching(canvas, box, flatten(problem.source, "source"), flatten(problem.target, "target"),
                plan);
  return canvas;
}

}  // namespace kantor::programs
