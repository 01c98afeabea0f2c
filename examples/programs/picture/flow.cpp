#include "picture/flow.hpp"

#include <algorithm>
#include <cmath>

#include "io/table.hpp"
#include "picture/points.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

using Eigen::Index;
using ImageView = Eigen::Map<const Matrix>;

/// The side of the squares of pixels, of which at most `most` lie along the image's longer side.
Index square_side(const ImageView& image, Index most) {
  return (std::max(image.rows(), image.cols()) + most - 1) / most;
}

/// Calls `visit(left, top, columns, rows)` for each square of pixels, row by row.
template <class Visit>
void for_each_square(const ImageView& image, Index side, const Visit& visit) {
  for (Index top = 0; top < image.rows(); top += side) {
    for (Index left = 0; left < image.cols(); left += side) {
      visit(left, top, std::min(side, image.cols() - left), std::min(side, image.rows() - top));
    }
  }
}

/// The light that passes a layer of ink. Two layers multiply, so neither hides the other.
Colour transmitted(const Colour& colour, double strength) {
  return 1 - 0.6 * strength * (1 - colour / 255);
}

/// Whole numbers lie at the pixels' centres. Pixels are square, unless the image would be a sliver.
Frame frame_of_pixels(const Box& room, const ImageView& image) {
  constexpr double thinnest = 120;
  const Eigen::Array2d pixels(image.cols(), image.rows());
  Frame frame =
      frame_in(room, {.from = -0.5, .to = pixels.x() - 0.5, .title = "x (pixels)", .whole = true},
               {.from = pixels.y() - 0.5, .to = -0.5, .title = "y (pixels)", .whole = true});
  const Eigen::Array2d most(frame.box.width, frame.box.height);
  const Eigen::Array2d size = ((most / pixels).minCoeff() * pixels).max(thinnest).min(most);
  const Position corner = frame.box.centre().array() - size / 2;
  frame.box = {corner.x(), corner.y(), size.x(), size.y()};
  return frame;
}

Mosaic overlay(const Frame& frame, const ImageView& source, const ImageView& target) {
  constexpr Index most_cells = 1024;
  const Index side = square_side(source, most_cells);
  Mosaic cells{.box = frame.box, .columns = (source.cols() + side - 1) / side};
  const Index cell_rows = (source.rows() + side - 1) / side;
  // The last squares may reach beyond the image, where they are clipped.
  cells.box.width *= static_cast<double>(cells.columns * side) / static_cast<double>(source.cols());
  cells.box.height *= static_cast<double>(cell_rows * side) / static_cast<double>(source.rows());
  cells.colours.resize(3, cell_rows * cells.columns);
  const double heaviest = std::max(source.maxCoeff(), target.maxCoeff());
  Index cell = 0;
  for_each_square(source, side, [&](Index left, Index top, Index columns, Index rows) {
    cells.colours.col(cell++) =
        paper() *
        transmitted(source_colour(), source.block(top, left, rows, columns).mean() / heaviest) *
        transmitted(target_colour(), target.block(top, left, rows, columns).mean() / heaviest);
  });
  return cells;
}

void draw_mean_moves(Canvas& canvas, const Frame& frame, const ImageView& source,
                     const PlanRows& plan) {
  constexpr Index most_lines_across = 32;
  const auto centre_of = [&](Index pixel) {
    const Index row = pixel / source.cols();
    return frame.place(static_cast<double>(pixel % source.cols()), static_cast<double>(row));
  };
  // The heaviest pixel stands for its square, so that thin strokes and lone dots get their lines.
  const double heaviest = source.maxCoeff();
  const Index side = square_side(source, most_lines_across);
  for_each_square(source, side, [&](Index left, Index top, Index columns, Index rows) {
    Index x = 0;
    Index y = 0;
    if (source.block(top, left, rows, columns).maxCoeff(&y, &x) == 0) return;
    const Index pixel = (top + y) * source.cols() + left + x;
    double moved = 0;
    Position end = Position::Zero();
    for (const Move& move : plan.row(pixel)) {
      moved += move.mass;
      end += move.mass * centre_of(move.target);
    }
    if (moved == 0) return;
    const double opacity = std::sqrt(std::min(1.0, moved / heaviest));
    canvas.line(centre_of(pixel), end / moved, 1.2, ink(), opacity);
    canvas.disc(end / moved, 2.5, ink(), opacity);
  });
}

}  // namespace

Frame draw_flow(Canvas& canvas, Box box, int width, const Eigen::VectorXd& source_weights,
                const Eigen::VectorXd& target_weights, const PlanRows& plan) {
  Position legend = take_legend_line(box);
  draw_legend_entry(canvas, legend, "source", 1, source_colour());
  draw_legend_entry(canvas, legend, "target", 1, target_colour());
  draw_legend_entry(canvas, legend, "where a pixel's mass goes, on average", 1, ink());

  const ImageView source(source_weights.data(), plan.rows / width, width);
  const ImageView target(target_weights.data(), plan.cols / width, width);
  Frame frame = frame_of_pixels(box, source);
  canvas.within(frame.box, [&] { canvas.add(overlay(frame, source, target)); });
  draw_mean_moves(canvas, frame, source, plan);
  draw_axes(canvas, frame);
  return frame;
}

}  // namespace kantor::programs
