#pragma once

#include <string_view>

#include "picture/canvas.hpp"

// How the pictures draw weighted points.
namespace kantor::programs {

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

struct PointLook {
  Colour colour = Colour::Zero();
  Symbol symbol = Symbol::circle;
};

/// An outline, of which `moved_part` of the area is filled.
void draw_point(Canvas& canvas, const Position& at, double radius, double moved_part,
                const PointLook& look);

/// Draws the point of a legend's entry that starts at `at`.
void draw_legend_point(Canvas& canvas, const Position& at, double moved_part,
                       const PointLook& look);

/// Draws a point and its label, and moves `at` to where the next entry goes.
void draw_legend_entry(Canvas& canvas, Position& at, std::string_view label, double moved_part,
                       const Colour& colour);

}  // namespace kantor::programs
