#include "gallery/starfish.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

namespace kantor::programs {
namespace {

using Complex = std::complex<double>;

/// The longest comes first, and ends at about 1 from the centre.
constexpr std::array<double, Starfish::arms> arm_lengths{1.0, 0.58, 0.86, 0.46, 0.72};
constexpr double arm_angle = 2 * std::numbers::pi / Starfish::arms;
/// An arm leaves the body at this distance from the centre, and then narrows steadily.
constexpr double body_radius = 0.2;
constexpr double root_half_width = 0.085;
constexpr double tip_half_width = 0.025;
/// How fast every arm narrows within the body.
constexpr double body_taper = 0.3;
/// Seen from above. It only turns a number of vertices into a spacing.
constexpr double starfish_area = 0.43;

Complex heading_of(int arm) { return std::polar(1.0, arm * arm_angle); }

double taper_of(int arm) {
  return (root_half_width - tip_half_width) / (arm_lengths.data()[arm] - body_radius);
}

/// The half-width of an arm, which keeps that of its tip beyond it.
double half_width_at(int arm, double along) {
  const double taper = along < body_radius ? body_taper : taper_of(arm);
  return std::max(root_half_width - taper * (along - body_radius), tip_half_width);
}

/// The vertex above a point of the ground. Its height is negative outside the starfish.
Starfish::Vertex vertex_above(Complex point) {
  constexpr double flatness = 0.5;
  const auto sector = std::lround(std::arg(point) / arm_angle);
  const auto arm = static_cast<int>((sector + Starfish::arms) % Starfish::arms);
  const Complex local = point / heading_of(arm);
  const double on_axis = std::min(local.real(), arm_lengths.data()[arm]);
  const double half_width = half_width_at(arm, on_axis);
  const double height = flatness * (half_width - std::norm(local - on_axis) / half_width);
  return {.arm = arm, .along = local.real(), .across = local.imag(), .height = height};
}

/// The axis keeps its length, and its curvature is `strain` over the half-width. With a steady
/// taper, that makes it a logarithmic spiral.
Complex curled(const Starfish::Vertex& vertex, double strain) {
  if (vertex.along <= body_radius) return {vertex.along, vertex.across};
  const double taper = taper_of(vertex.arm);
  const double narrowing = half_width_at(vertex.arm, vertex.along) / root_half_width;
  const Complex exponent(1, -strain / taper);
  const Complex spiral = std::pow(narrowing, exponent);
  const Complex on_axis = body_radius + root_half_width / taper * (1.0 - spiral) / exponent;
  const double past_tip = std::max(vertex.along - arm_lengths.data()[vertex.arm], 0.0);
  return on_axis + spiral / narrowing * Complex(past_tip, vertex.across);
}

}  // namespace

Starfish make_starfish(int vertices) {
  // The vertices stand on a lattice of equilateral triangles, with the axes 1 and `slant`.
  const Complex slant = std::polar(1.0, std::numbers::pi / 3);
  Starfish starfish{.spacing = std::sqrt(starfish_area / (vertices * slant.imag()))};
  const int reach =
      1 + static_cast<int>((arm_lengths[0] + tip_half_width) / (starfish.spacing * slant.imag()));
  Eigen::ArrayXXi numbers = Eigen::ArrayXXi::Constant(2 * reach + 1, 2 * reach + 1, -1);
  for (int row = 1; row < 2 * reach; ++row) {
    for (int column = 1; column < 2 * reach; ++column) {
      const Complex step = Complex(column - reach) + Complex(row - reach) * slant;
      const Starfish::Vertex vertex = vertex_above(starfish.spacing * step);
      if (vertex.height < 0) continue;
      const int number = numbers(row, column) = static_cast<int>(starfish.vertices.size());
      starfish.vertices.push_back(vertex);
      for (const int earlier :
           {numbers(row, column - 1), numbers(row - 1, column), numbers(row - 1, column + 1)}) {
        if (earlier >= 0) starfish.edges.push_back({earlier, number});
      }
    }
  }
  return starfish;
}

Eigen::MatrixX3d places_of(const Starfish& starfish, const Starfish::Pose& pose) {
  Eigen::MatrixX3d places(std::ssize(starfish.vertices), 3);
  for (Eigen::Index i = 0; i < places.rows(); ++i) {
    const Starfish::Vertex& vertex = starfish.vertices.data()[i];
    const Complex ground = heading_of(vertex.arm) * curled(vertex, pose[vertex.arm]);
    places.row(i) << ground.real(), ground.imag(), vertex.height;
  }
  return places;
}

}  // namespace kantor::programs
