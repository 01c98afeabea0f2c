#pragma once

#include <Eigen/Core>

#include <array>
#include <vector>

namespace kantor::programs {

/// A triangle mesh of the back of a starfish. Its arms all differ in length, so it has no symmetry.
struct Starfish {
  static constexpr int arms = 5;
  /// For each arm, the share by which curling stretches its right rim and shortens its left one.
  using Pose = Eigen::Array<double, arms, 1>;

  struct Vertex {
    int arm = 0;
    /// From the centre along the straight arm, to the left of its axis, and above the ground.
    double along = 0;
    double across = 0;
    double height = 0;
  };

  std::vector<Vertex> vertices = {};
  std::vector<std::array<int, 2>> edges = {};
  /// The length of an edge, seen from above while the arms are straight.
  double spacing = 0;
};

/// It has about `vertices` vertices, which must be enough to join up the tips of the arms.
[[nodiscard]] Starfish make_starfish(int vertices);

/// A row for each vertex.
[[nodiscard]] Eigen::MatrixX3d places_of(const Starfish& starfish, const Starfish::Pose& pose);

}  // namespace kantor::programs
