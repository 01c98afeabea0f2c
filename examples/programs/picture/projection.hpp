#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/table.hpp"
#include "picture/axes.hpp"

namespace kantor::programs {

/// Points to plot, with what their two coordinates mean.
struct Plane {
  /// In the data's units, once multiplied by 10^exponent.
  Eigen::MatrixX2d points = {};
  int exponent = 0;
  std::array<std::string, 2> titles = {"principal axis 1", "principal axis 2"};
  /// Whether the axes are the user's own columns, which may have units of very different sizes.
  bool own_columns = false;
  /// Set for points on a line, whose second coordinate only picks one of these levels.
  std::optional<std::vector<Tick>> levels = {};
};

/// Axes that fit in `room` and hold all the points, with some space around them. Both have one
/// scale, so that distances look true, unless that would flatten one of the user's own columns.
[[nodiscard]] Frame frame_around(const Plane& plane, const Box& room);

/// Places finite points in a plane, in their own units. Points on a line or in a plane keep their
/// coordinates, under the headings in `columns`, if any. Those in more dimensions are centred and
/// projected on their two principal axes.
[[nodiscard]] Plane project(Matrix points, const Names& columns = {});

/// Projects two sets together, the source's rows first. On a line, the source is laid out above the
/// target.
[[nodiscard]] Plane project_together(const Matrix& source, const Matrix& target,
                                     const Names& columns = {});

/// Classical scaling: points in a plane whose distances resemble those of a finite square matrix,
/// in its units. Only the matrix's symmetric part counts, and adding a constant to it
/// changes nothing.
[[nodiscard]] Plane embed(const Eigen::MatrixXd& distances);

/// The same where only some distances are known: row s has those from point `landmarks[s]` (de
/// Silva and Tenenbaum, "Sparse multidimensional scaling using landmark points", 2004).
[[nodiscard]] Plane embed_by_landmarks(const Eigen::MatrixXd& distances,
                                       const std::vector<Eigen::Index>& landmarks);

}  // namespace kantor::programs
