#include "picture/points.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "picture/style.hpp"

namespace kantor::programs {

Eigen::MatrixX2d fit(Eigen::MatrixX2d points, const Box& box) {
  const Eigen::RowVector2d low = points.colwise().minCoeff();
  const Eigen::RowVector2d extent = points.colwise().maxCoeff() - low;
  const double per_pixel = std::max(
      {extent.x() / box.width, extent.y() / box.height, std::numeric_limits<double>::min()});
  points.rowwise() -= low + extent / 2;
  points /= per_pixel;
  points.col(1) *= -1;
  points.rowwise() += box.centre().transpose();
  return points;
}

double spacing_in(const Box& box, Eigen::Index count) {
  return std::sqrt(box.width * box.height / static_cast<double>(count));
}

PointSizes::PointSizes(const Eigen::VectorXd& weights, double wanted_radius, double largest_radius)
    : usual_radius_(std::clamp(wanted_radius, 1.0, largest_radius)),
      usual_weight_(weights.sum() /
                    static_cast<double>(std::max<Eigen::Index>(1, (weights.array() > 0).count()))) {
}

double PointSizes::radius(double weight) const {
  return usual_radius_ * std::clamp(std::sqrt(weight / usual_weight_), 0.3, 2.5);
}

void draw_point(Canvas& canvas, const Position& at, double radius, double moved_part,
                const Colour& colour) {
  const double rim = std::min(1.5, 0.3 * radius);
  canvas.ring(at, radius, rim, colour);
  canvas.disc(at, (radius - rim / 2) * std::sqrt(moved_part), colour, 0.8);
}

void draw_legend_entry(Canvas& canvas, Position& at, std::string_view label, double moved_part,
                       const Colour& colour) {
  draw_point(canvas, at + Position(6, 7), 6, moved_part, colour);
  at.x() += 44 + canvas.text(at + Position(20, 0), label, text_scale, faint_ink());
}

}  // namespace kantor::programs
