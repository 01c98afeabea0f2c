#include "picture/heat_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "io/table.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

using Eigen::Index;

constexpr int weight_bar_length = 44;
constexpr Index weight_bar_levels = Index{weight_bar_length} * pixels_per_unit;
constexpr double weight_bar_gap = 5;
constexpr double colour_bar_width = 18;

/// Cuts `count` indices into runs of one length, but for the last.
class Blocks {
 public:
  explicit Blocks(Index count)
      : run_((count + most - 1) / most), size_((count + run_ - 1) / run_) {}

  [[nodiscard]] Index run() const { return run_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index of(Index index) const { return index / run_; }
  /// Where a whole last run would end, on an axis that has each index in the middle of its cell.
  [[nodiscard]] double end() const { return static_cast<double>(size_ * run_) - 0.5; }

  [[nodiscard]] Eigen::VectorXd sum(const Eigen::VectorXd& values) const {
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(size_);
    for (Index k = 0; k < values.size(); ++k) sums[of(k)] += values[k];
    return sums;
  }

 private:
  static constexpr Index most = 256;  // A lone entry stays large enough to see.
  Index run_;
  Index size_;
};

/// The colour of a cell with this `part` of the largest mass. The root brings out small masses.
Colour heat(double part) {
  const std::array<Colour, 4> ramp = {paper(), Colour(140, 205, 190), Colour(45, 120, 165),
                                      Colour(22, 30, 78)};
  const double position = std::sqrt(part) * (ramp.size() - 1);
  const auto below = std::min(static_cast<std::size_t>(position), ramp.size() - 2);
  return ramp[below] + (position - static_cast<double>(below)) * (ramp[below + 1] - ramp[below]);
}

Colour pale(const Colour& colour) { return 0.25 * colour + 0.75 * 255; }

/// A bar for each block, standing on the last row of a grid of colours. As rectangles, they would
/// show seams in the viewers of SVG and PDF.
Eigen::Array3Xd bar_colours(const Eigen::VectorXd& weights, const Eigen::VectorXd& moved,
                            const Colour& colour) {
  const double tallest = std::max(weights.maxCoeff(), moved.maxCoeff());
  Eigen::Array3Xd colours(3, weight_bar_levels * weights.size());
  for (Index cell = 0; cell < colours.cols(); ++cell) {
    const Index row = cell / weights.size();
    const Index k = cell % weights.size();
    const double level = tallest * (1 - (static_cast<double>(row) + 0.5) / weight_bar_levels);
    colours.col(cell) = level < moved[k] ? colour : (level < weights[k] ? pale(colour) : paper());
  }
  return colours;
}

/// The same bars, a quarter turn clockwise, so that they stand on the first column.
Eigen::Array3Xd bars_turned(const Eigen::Array3Xd& upright) {
  const Index bars = upright.cols() / weight_bar_levels;
  Eigen::Array3Xd colours(3, upright.cols());
  for (Index cell = 0; cell < colours.cols(); ++cell) {
    const Index row = weight_bar_levels - 1 - cell % weight_bar_levels;
    colours.col(cell) = upright.col(row * bars + cell / weight_bar_levels);
  }
  return colours;
}

void draw_mosaic(Canvas& canvas, const Box& clip, const Mosaic& mosaic) {
  canvas.within(clip, [&] { canvas.add(mosaic); });
}

void draw_bar_legend(Canvas& canvas, Position at) {
  constexpr double side = 14;
  const auto entry = [&](const Colour& left, const Colour& right, std::string_view label) {
    canvas.fill({at.x(), at.y() - side / 2, side, side}, left);
    canvas.fill({at.x() + side / 2, at.y() - side / 2, side / 2, side}, right);
    draw_legend_label(canvas, at, label);
  };
  entry(source_colour(), source_colour(), "weight sent");
  entry(target_colour(), target_colour(), "weight received");
  entry(pale(source_colour()), pale(target_colour()), "not moved");
}

PlotAxis mass_axis(double most, const Blocks& rows, const Blocks& cols) {
  const int exponent = safe_exponent(most);
  return {.to = most > 0 ? without_exponent(most, exponent) : 1,
          .title = rows.run() * cols.run() == 1
                       ? "mass"
                       : fmt::format("mass in a block of {} × {}", rows.run(), cols.run()),
          .exponent = exponent};
}

void draw_colour_bar(Canvas& canvas, const Box& box, const PlotAxis& axis) {
  constexpr int shades = 1024;
  Mosaic ramp{.box = box, .columns = 1, .colours = Eigen::Array3Xd(3, shades)};
  for (int k = 0; k < shades; ++k) ramp.colours.col(k) = heat(1 - k / (shades - 1.0));
  draw_mosaic(canvas, box, ramp);
  draw_outline(canvas, box);
  draw_axis(canvas, box, axis, Edge::right);
}

/// The axes of the matrix, with the first row at the top.
Frame frame_of_matrix(const Box& room, const HeatMapSide& sources, const HeatMapSide& targets) {
  const auto axis_of = [](const HeatMapSide& side, double length) {
    PlotAxis axis{.from = -0.5,
                  .to = static_cast<double>(side.weights.size()) - 0.5,
                  .title = side.title,
                  .whole = true};
    if (!side.names.empty() &&
        (!side.all_names_or_none || names_fit(side.weights.size(), length))) {
      axis.names = side.names;
    }
    return axis;
  };
  const auto frame_for = [&](const Box& map) {
    PlotAxis down = axis_of(sources, map.height);
    std::swap(down.from, down.to);
    return frame_in(room, axis_of(targets, map.width), down);
  };
  // The names of one side shorten the other, whose own names may then no longer fit.
  return frame_for(frame_for(room).box);
}

}  // namespace

Frame draw_heat_map(Canvas& canvas, Box box, const HeatMapSide& sources, const HeatMapSide& targets,
                    const PlanRows& plan) {
  const Blocks rows(plan.rows);
  const Blocks cols(plan.cols);
  Matrix masses = Matrix::Zero(rows.size(), cols.size());
  for (Index i = 0; i < plan.rows; ++i) {
    for (const Move& move : plan.row(i)) masses(rows.of(i), cols.of(move.target)) += move.mass;
  }
  const double most = masses.maxCoeff();
  const PlotAxis scale = mass_axis(most, rows, cols);

  draw_bar_legend(canvas, take_legend_line(box));
  constexpr double strip = weight_bar_gap + weight_bar_length;
  const double key_width = colour_bar_width + depth_of(scale, Edge::right, box.height);
  Frame frame =
      frame_of_matrix({box.left, box.top + strip, box.width - strip - key_width - weight_bar_gap,
                       box.height - strip},
                      sources, targets);
  const Box& map = frame.box;

  // The last blocks may reach beyond the matrix, where they are clipped.
  const Position end = frame.place(cols.end(), rows.end());
  Mosaic cells{.box = {map.left, map.top, end.x() - map.left, end.y() - map.top},
               .columns = cols.size(),
               .colours = Eigen::Array3Xd(3, masses.size())};
  for (Index k = 0; k < masses.size(); ++k) {
    cells.colours.col(k) = heat(most > 0 ? masses.data()[k] / most : 0);
  }
  draw_mosaic(canvas, map, cells);
  draw_axes(canvas, frame);

  const Box right{map.right() + weight_bar_gap, map.top, weight_bar_length, map.height};
  draw_mosaic(canvas, right,
              {{right.left, right.top, right.width, cells.box.height},
               weight_bar_levels,
               bars_turned(bar_colours(rows.sum(sources.weights), masses.rowwise().sum(),
                                       source_colour()))});
  const Box above{map.left, map.top - strip, map.width, weight_bar_length};
  draw_mosaic(canvas, above,
              {{above.left, above.top, cells.box.width, above.height},
               cols.size(),
               bar_colours(cols.sum(targets.weights), masses.colwise().sum().transpose(),
                           target_colour())});
  draw_colour_bar(canvas, {box.right() - key_width, map.top, colour_bar_width, map.height}, scale);
  return frame;
}

}  // namespace kantor::programs
