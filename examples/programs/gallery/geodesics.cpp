// Two poses of a mesh, matched from the lengths of their edges alone.
#include <fmt/format.h>
#include <Eigen/Geometry>
#include <kantor/gromov.hpp>
#include <kantor/structures.hpp>

#include <array>
#include <utility>

#include "gallery/gallery.hpp"
#include "gallery/starfish.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

/// A pose whose vertices are in a random order.
struct ShuffledPose {
  /// For each vertex, its number in the starfish.
  Eigen::VectorXi originals = {};
  Eigen::MatrixX3d places = {};
  Eigen::SparseMatrix<double> lengths = {};
};

/// `turn` is an angle about the vertical.
ShuffledPose shuffled_pose(const Starfish& starfish, const Starfish::Pose& pose, double turn,
                           std::mt19937& random) {
  const auto size = static_cast<int>(starfish.vertices.size());
  ShuffledPose shuffled{.originals = Eigen::VectorXi::LinSpaced(size, 0, size - 1)};
  Eigen::VectorXi numbers(size);
  for (int i = size - 1; i >= 0; --i) {
    const auto other = static_cast<int>(random() % static_cast<unsigned>(i + 1));
    std::swap(shuffled.originals[i], shuffled.originals[other]);
    numbers[shuffled.originals[i]] = i;
  }
  shuffled.places = places_of(starfish, pose)(shuffled.originals, Eigen::all) *
                    Eigen::AngleAxisd(turn, Eigen::Vector3d::UnitZ()).matrix();

  std::vector<Eigen::Triplet<double>> entries;
  for (const auto& [tail, head] : starfish.edges) {
    const int i = numbers[tail];
    const int j = numbers[head];
    const double length = (shuffled.places.row(i) - shuffled.places.row(j)).norm();
    entries.emplace_back(i, j, length);
    entries.emplace_back(j, i, length);
  }
  shuffled.lengths.resize(size, size);
  shuffled.lengths.setFromTriplets(entries.begin(), entries.end());
  return shuffled;
}

/// Each arm has a colour and a chequer, which shows a slip along it or a flip across it.
Colour marking_of(const Starfish::Vertex& vertex) {
  constexpr double band_length = 0.09;
  constexpr double paleness = 0.55;
  const std::array<Colour, Starfish::arms> colours{
      source_colour(), target_colour(), Colour(0, 140, 100), Colour(150, 60, 150), ink()};
  const Colour& colour = colours.data()[vertex.arm];
  const bool odd_band = static_cast<int>(vertex.along / band_length) % 2 == 1;
  if (odd_band == (vertex.across > 0)) return colour;
  return paleness * paper() + (1 - paleness) * colour;
}

/// Draws the pose from above, with vertex i marked as vertex `marks[i]` of the starfish is.
void draw_pose(Canvas& canvas, const Box& box, const Starfish& starfish,
               const Eigen::MatrixX3d& places, const Eigen::VectorXi& marks) {
  constexpr double scale = 180;
  /// Of a vertex's disc, in spacings, so that the discs leave no gaps.
  constexpr double radius = 0.8;
  const Eigen::RowVector3d middle = (places.colwise().minCoeff() + places.colwise().maxCoeff()) / 2;
  canvas.within(box, [&] {
    for (Eigen::Index i = 0; i < places.rows(); ++i) {
      const Position offset = (places.row(i) - middle).head<2>();
      canvas.disc(box.centre() + scale * offset, radius * scale * starfish.spacing,
                  marking_of(starfish.vertices.data()[marks[i]]));
    }
  });
}

}  // namespace

Canvas matched_poses(int vertices) {
  std::mt19937 random(1);
  const Starfish starfish = make_starfish(vertices);
  const ShuffledPose marked = shuffled_pose(starfish, {0.04, -0.05, 0.03, 0.06, -0.04}, 1, random);
  const ShuffledPose bare = shuffled_pose(starfish, {-0.15, 0.15, -0.15, -0.15, 0.15}, 3.6, random);

  const auto result = gromov_wasserstein(Geodesics(bare.lengths), Geodesics(marked.lengths));
  const Eigen::VectorXi matches = marked.originals(best_targets(result.plan));

  const Eigen::MatrixX3d straight = places_of(starfish, Starfish::Pose::Zero());
  const double error = (straight(matches, Eigen::all) - straight(bare.originals, Eigen::all))
                           .rowwise()
                           .norm()
                           .mean();
  fmt::print("{}: {} vertices are matched, with a mean error of {:.1f} edges\n",
             to_string(result.status), matches.size(), error / starfish.spacing);

  Canvas canvas(640, 430);
  const Box page = draw_heading(
      canvas, canvas.bounds().inset(margin), "Two poses, matched by their geodesics",
      fmt::format("each of {} shuffled vertices has its match's colour", matches.size()));
  const double half = page.width / 2;
  draw_pose(canvas, {page.left, page.top, half, page.height}, starfish, marked.places,
            marked.originals);
  draw_pose(canvas, {page.left + half, page.top, half, page.height}, starfish, bare.places,
            matches);
  return canvas;
}

}  // namespace kantor::programs
