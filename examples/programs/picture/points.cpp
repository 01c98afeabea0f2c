#include "picture/points.hpp"

#include <algorithm>
#include <cmath>

#include "picture/style.hpp"

namespace kantor::programs {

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
                const PointLook& look) {
  constexpr double widest_rim = 1.5;
  constexpr double rim_per_radius = 0.3;
  constexpr double fill_opacity = 0.8;
  constexpr double full = 0.99;
  // A rim costs Cairo several times what a disc does, and small points come in great numbers.
  constexpr double smallest_with_rim = 3;
  Marker marker{.centre = at,
                .radius = radius,
                .colour = look.colour,
                .opacity = fill_opacity,
                .symbol = look.symbol};
  if (moved_part >= full && radius < smallest_with_rim) return canvas.add(marker);

  Marker outline = marker;
  outline.rim = std::min(widest_rim, rim_per_radius * radius);
  outline.radius -= outline.rim / 2;
  outline.opacity = 1;
  canvas.add(outline);
  marker.radius = outline.radius * std::sqrt(moved_part);
  if (moved_part > 0) canvas.add(marker);
}

void draw_legend_point(Canvas& canvas, const Position& at, double moved_part,
                       const PointLook& look) {
  constexpr double radius = 6.5;
  draw_point(canvas, at + Position(radius, 0), radius, moved_part, look);
}

void draw_legend_entry(Canvas& canvas, Position& at, std::string_view label, double moved_part,
                       const Colour& colour) {
  draw_legend_point(canvas, at, moved_part, {colour});
  draw_legend_label(canvas, at, label);
}

}  // namespace kantor::programs
