// A cloud descends the gradient of its Sinkhorn divergence from a spiral.
#include <fmt/format.h>
#include <kantor/distances.hpp>

#include <cmath>

#include "gallery/gallery.hpp"
#include "picture/axes.hpp"
#include "picture/points.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

void draw_cloud(Canvas& canvas, const Frame& frame, const Eigen::MatrixXd& cloud,
                const Colour& colour) {
  for (Eigen::Index i = 0; i < cloud.rows(); ++i) {
    canvas.disc(frame.place(cloud(i, 0), cloud(i, 1)), 2.2, colour, 0.8);
  }
}

}  // namespace

Canvas gradient_flow() {
  constexpr int size = 400;
  std::mt19937 random(1);
  Eigen::MatrixXd x(size, 2);
  Eigen::MatrixXd y(size, 2);
  for (int i = 0; i < size; ++i) {
    for (int axis = 0; axis < 2; ++axis) x(i, axis) = 0.04 + 0.22 * draw_unit(random);
    const double angle = 12 * std::sqrt((i + 0.5) / size);
    const double radius = 0.028 * angle + 0.03 * draw_unit(random);
    y.row(i) << 0.6 + radius * std::cos(angle), 0.6 + radius * std::sin(angle);
  }
  SinkhornDivergence from_spiral(Sinkhorn{.epsilon = 1e-3});

  constexpr int panels = 4;
  Canvas canvas(1240, 486);
  Box page = draw_heading(canvas, canvas.bounds().inset(margin), "Gradient flow",
                          "a cloud descends its Sinkhorn divergence from a spiral");
  Position legend = take_legend_line(page);
  draw_legend_entry(canvas, legend, "moving cloud", 1, source_colour());
  draw_legend_entry(canvas, legend, "target", 1, target_colour());
  // The panels share the vertical axis, and each has a line above it for its caption.
  constexpr double caption_height = 30;
  constexpr double gap = 44;
  Frame frame =
      frame_in({page.left, page.top + caption_height, page.width, page.height - caption_height},
               {.title = "x"}, {.title = "y"});
  const double pitch = (frame.box.width + gap) / panels;
  frame.box.width = frame.box.height = pitch - gap;
  draw_axis(canvas, frame.box, frame.y, Edge::left);
  for (int step = 0, panel = 0; panel < panels; ++step) {
    const auto divergence = from_spiral(x, y);
    if (step == (panel < panels - 1 ? 2 * panel * panel : 40)) {
      const std::string caption = fmt::format("step {}: {:.6f}", step, divergence.value);
      fmt::print("{}\n", caption);
      draw_caption(canvas, {frame.box.left, page.top, pitch, caption_height}, caption);
      draw_cloud(canvas, frame, y, target_colour());
      draw_cloud(canvas, frame, x, source_colour());
      draw_outline(canvas, frame.box);
      draw_axis(canvas, frame.box, frame.x, Edge::bottom);
      frame.box.left += pitch;
      ++panel;
    }
    // A point's gradient is its weight times twice its way, so this goes a fifth of the way.
    x -= 0.1 * size * divergence.gradients().x;
  }
  return canvas;
}

}  // namespace kantor::programs
