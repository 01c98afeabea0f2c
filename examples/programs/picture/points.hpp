#pragma once

#include <string_view>

#include "picture/canvas.hpp"

// How the pictures place and draw weighted points.
namespace kantor::programs {

/// Scales both axes alike to fill `box`, with y pointing up.
[[nodiscard]] Eigen::MatrixX2d fit(Eigen::MatrixX2d points, const Box& box);

/// The distance between `count` points spread evenly over `box`.
[[nodiscard]] double spacing_in(const Box& box, Eigen::Index count);

/// Makes a point's area show its weight, within limits that keep every point legible.
class PointSizes {
 public:
  /// Both radii are for a point of the mean positive weight.
  PointSizes(const Eigen::VectorXd& weights, double wanted_radius, double largest_radius);

  [[nodiscard]] double usual_radius() const { return usual_radius_; }
  [[nodiscard]] double radius(double weight) const;

 private:
  double usual_radius_;
  double usual_weight_;
};

/// A ring, of which `moved_part` of the area is filled.
void draw_point(Canvas& canvas, const Position& at, double radius, double moved_part,
                const Colour& colour);

/// Draws a point and its label, and moves `at` to where the next entry goes.
void draw_legend_entry(Canvas& canvas, Position& at, std::string_view label, double moved_part,
                       const Colour& colour);

}  // namespace kantor::programs
