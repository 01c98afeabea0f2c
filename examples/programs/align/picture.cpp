#include "align/picture.hpp"

#include <fmt/format.h>

#include "io/text.hpp"
#include "picture/embedding.hpp"
#include "picture/matching.hpp"
#include "picture/projection.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

FlatShape flatten(const Shape& shape, const char* side) {
  FlatShape flat{
      .plane = shape.points ? project(*shape.points, shape.columns) : embed(shape.structure),
      .weights = shape.weights,
      .caption = fmt::format("{}: {}", side, counted(shape.weights.size(), "point")),
      .labels = shape.labels};
  if (!shape.points) {
    flat.caption += ", placed by their distances";
  } else if (shape.points->cols() > 2) {
    flat.caption += fmt::format(" in {} dimensions", shape.points->cols());
  }
  return flat;
}

}  // namespace

Canvas draw_alignment(const AlignProblem& problem, const AnyRule& rule,
                      const GromovSummary& summary, const PlanRows& plan) {
  Canvas canvas(1400, 760);
  const Box box = draw_heading(
      canvas, canvas.bounds().inset(margin),
      fmt::format("{} {}Gromov-Wasserstein", title_of(rule), problem.cost ? "fused " : ""),
      fmt::format("mass {:.6g}, objective {:.6g}", summary.mass, summary.objective));
  draw_matching(canvas, box, flatten(problem.source, "source"), flatten(problem.target, "target"),
                plan);
  return canvas;
}

}  // namespace kantor::programs
