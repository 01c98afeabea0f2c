#include "picture/matching.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "picture/points.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

using Eigen::Index;

/// A column for each point.
using Colours = Eigen::Array3Xd;

/// Blends four corner colours over the unit square.
Colour colour_at(double x, double y) {
  const Colour bottom = (1 - x) * Colour(20, 50, 230) + x * Colour(240, 20, 70);
  const Colour top = (1 - x) * Colour(0, 205, 170) + x * Colour(255, 205, 0);
  return (1 - y) * bottom + y * top;
}

/// Spreads the colours by standard deviations, so that an outlier does not take them all.
Colours colours_by_place(const Eigen::MatrixX2d& points) {
  constexpr double deviations_across = 3;
  constexpr double flattest = 0.1;  // Below this, an axis may be mere rounding.
  const Eigen::ArrayX2d centred = points.rowwise() - points.colwise().mean();
  Eigen::Array2d deviation = centred.square().colwise().mean().sqrt();
  deviation =
      deviation.max(std::max(flattest * deviation.maxCoeff(), std::numeric_limits<double>::min()));
  Colours colours(3, points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    const Eigen::Array2d place =
        (0.5 + centred.row(i).transpose() / deviation / deviations_across).max(0).min(1);
    colours.col(i) = colour_at(place.x(), place.y());
  }
  return colours;
}

void draw_shape(Canvas& canvas, const Box& box, const FlatShape& shape, const Colours& colours,
                const Eigen::VectorXd& matched) {
  constexpr double caption_height = 24;
  canvas.fill(box, paper());
  canvas.text({box.left + 12, box.top + 12}, shape.caption, text_scale, faint_ink());
  const Box room{box.left, box.top + caption_height, box.width, box.height - caption_height};
  const Eigen::MatrixX2d at = fit(shape.points, room.inset(1.5 * margin));
  const PointSizes sizes(shape.weights, 0.2 * spacing_in(room, at.rows()), 10);
  for (Index k = 0; k < at.rows(); ++k) {
    const double weight = shape.weights[k];
    if (weight == 0 && matched[k] == 0) continue;
    draw_point(canvas, at.row(k), weight > 0 ? sizes.radius(weight) : sizes.usual_radius(),
               matched[k] < weight ? matched[k] / weight : 1,
               matched[k] > 0 ? Colour(colours.col(k)) : faint_ink());
  }
}

}  // namespace

void draw_matching(Canvas& canvas, const Box& box, const FlatShape& source, const FlatShape& target,
                   const PlanRows& plan) {
  const Colours source_colours = colours_by_place(source.points);
  Colours target_colours = Colours::Zero(3, plan.cols);
  Eigen::VectorXd sent = Eigen::VectorXd::Zero(plan.rows);
  Eigen::VectorXd received = Eigen::VectorXd::Zero(plan.cols);
  for (Index i = 0; i < plan.rows; ++i) {
    for (const Move& move : plan.row(i)) {
      sent[i] += move.mass;
      received[move.target] += move.mass;
      auto mean = target_colours.col(move.target);
      mean += move.mass / received[move.target] * (source_colours.col(i) - mean);
    }
  }
  const double width = (box.width - margin) / 2;
  draw_shape(canvas, {box.left, box.top, width, box.height}, source, source_colours, sent);
  draw_shape(canvas, {box.left + width + margin, box.top, width, box.height}, target,
             target_colours, received);
}

void draw_matching_legend(Canvas& canvas, Position at) {
  draw_legend_entry(canvas, at, "matched points share a colour", 1, colour_at(0, 0.3));
  draw_legend_entry(canvas, at, "partly matched", 0.3, colour_at(0, 0.3));
  draw_legend_entry(canvas, at, "not matched", 0, faint_ink());
}

}  // namespace kantor::programs
