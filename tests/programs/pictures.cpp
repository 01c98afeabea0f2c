#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_PNG
#include <stb_image.h>

#include <cmath>
#include <memory>
#include <sstream>
#include <string>

#include "picture/cloud_picture.hpp"
#include "picture/embedding.hpp"
#include "picture/heat_map.hpp"
#include "picture/matching.hpp"
#include "picture/projection.hpp"
#include "picture/style.hpp"
#include "support/catch.hpp"

using namespace kantor::programs;

namespace {

/// A pixel of the canvas, after a trip through its PNG file.
Colour pixel(const Canvas& canvas, int x, int y) {
  std::ostringstream stream;
  canvas.write(stream, "picture.png");
  const std::string png = stream.str();
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> image(
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(png.data()),
                            static_cast<int>(png.size()), &width, &height, nullptr, 3),
      stbi_image_free);
  REQUIRE(image);
  const stbi_uc* const rgb = image.get() + std::ptrdiff_t{3} * (y * width + x);
  return Eigen::Map<const Eigen::Array<stbi_uc, 3, 1>>(rgb).cast<double>();
}

bool is_blank(const Colour& colour) { return (colour == paper()).all(); }

}  // namespace

TEST_CASE("projecting points that lie in a plane keeps their proportions") {
  const Matrix source{{0, 0, 0}, {6, 0, 8}};
  const Matrix target{{0, 2, 0}, {6, 2, 8}};
  const double scale = GENERATE(1e-200, 1.0, 1e200);

  const Eigen::MatrixX2d at = project(scale * source, scale * target);

  CHECK_THAT((at.row(0) - at.row(1)).norm() / (at.row(0) - at.row(2)).norm(), WithinRel(5.0, 1e-9));
  CHECK_THAT(at(0, 0), WithinAbs(at(2, 0), 1e-9));  // The long side is horizontal.
}

TEST_CASE("coincident points can be projected from any dimension") {
  const Matrix points = Matrix::Constant(2, GENERATE(1, 2, 3), GENERATE(0, 5));
  CHECK(project(points, points).allFinite());
}

TEST_CASE("a cloud picture joins and fills what moved and leaves the rest hollow") {
  // The four points land 20 pixels in from the corners, the sources on the left.
  const Matrix source{{0, 1}, {0, 0}};
  const Matrix target{{1, 1}, {1, 0}};
  const Eigen::VectorXd weights = Eigen::VectorXd::Ones(2);
  Canvas canvas(100, 100);

  draw_clouds(canvas, canvas.bounds(), source, target, weights, weights,
              rows_of(Eigen::MatrixXd{{1, 0}, {0, 0}}), 1);

  CHECK((pixel(canvas, 18, 20) - source_colour()).abs().maxCoeff() < 60);
  CHECK((pixel(canvas, 82, 20) - target_colour()).abs().maxCoeff() < 60);
  CHECK_FALSE(is_blank(pixel(canvas, 50, 20)));
  CHECK(is_blank(pixel(canvas, 50, 80)));
  CHECK(is_blank(pixel(canvas, 20, 80)));
  CHECK_FALSE(is_blank(pixel(canvas, 24, 80)));
}

TEST_CASE("a heat map has sources down and targets across") {
  const Eigen::VectorXd weights = Eigen::VectorXd::Ones(2);
  Canvas canvas(254, 284);  // The cells are 100 pixels square, from (54, 54).

  draw_heat_map(canvas, canvas.bounds(), weights, weights,
                rows_of(Eigen::MatrixXd{{0, 1}, {0, 0}}));

  CHECK(pixel(canvas, 200, 100).maxCoeff() < 100);
  CHECK(is_blank(pixel(canvas, 100, 200)));
  CHECK((pixel(canvas, 20, 100) == source_colour()).all());
  CHECK(pixel(canvas, 20, 200).minCoeff() > 150);
}

TEST_CASE("embedding the distances of points in a plane recovers their proportions") {
  const int n = GENERATE(3, 30);
  const double scale = GENERATE(1e-140, 1e140);
  const double constant = GENERATE(0.0, 7.0);
  Eigen::MatrixXd distances(n, n);
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < n; ++k) distances(i, k) = std::hypot(i - k, i * i % 7 - k * k % 7);
  }

  const Eigen::MatrixX2d at = embed(scale * (distances.array() + constant).matrix());

  const double unit = (at.row(0) - at.row(1)).norm() / distances(0, 1);
  for (int i = 1; i < n; ++i) {
    CHECK_THAT((at.row(i) - at.row(i / 2)).norm(), WithinRel(unit * distances(i, i / 2), 1e-9));
  }
}

TEST_CASE("coincident points can be embedded") {
  const int n = GENERATE(1, 2, 12);
  CHECK(embed(Eigen::MatrixXd::Zero(n, n)).isZero());
}

TEST_CASE("matched points share a colour and the others are hollow") {
  // The points land at x = 30, 100 and 170, then 250, 320 and 390, all at y = 112.
  const FlatShape line{.points = Eigen::MatrixX2d{{0, 0}, {1, 0}, {2, 0}},
                       .weights = Eigen::VectorXd::Ones(3)};
  Canvas canvas(420, 200);

  draw_matching(canvas, canvas.bounds(), line, line,
                rows_of(Eigen::MatrixXd{{0, 1, 0}, {0, 0, 0}, {1, 0, 0}}));

  CHECK((pixel(canvas, 30, 112) == pixel(canvas, 320, 112)).all());
  CHECK((pixel(canvas, 170, 112) == pixel(canvas, 250, 112)).all());
  CHECK((pixel(canvas, 30, 112) - pixel(canvas, 170, 112)).abs().maxCoeff() > 100);
  CHECK(is_blank(pixel(canvas, 100, 112)));
  CHECK(is_blank(pixel(canvas, 390, 112)));
  CHECK_FALSE(is_blank(pixel(canvas, 399, 112)));
}
