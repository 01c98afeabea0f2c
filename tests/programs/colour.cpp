// Runs of the kantor-colour binary.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "image/reader.hpp"
#include "image_files.hpp"
#include "program_folder.hpp"

using namespace kantor::programs;

namespace {

/// 64 x 64 different colours, among them all the values from 40 to 103 in red and in green.
std::vector<int> gradient(int x, int y) { return {40 + x, 40 + y, 60 + (5 * x + 3 * y) % 32}; }

class ColourFolder : public ProgramFolder {
 public:
  ColourFolder() : ProgramFolder(KANTOR_COLOUR) {
    write("source.png", png_file(64, 64, PngKind::rgb, gradient));
  }

  /// A column for each pixel, from 0 to 255.
  [[nodiscard]] Eigen::Array4Xd pixels_of(const std::string& name) const {
    return read_image(*this / name).pixels.cast<double>() / 257;
  }
};

/// The Wasserstein-1 distance between two sets of as many colours, seen along `direction`.
double distance_along(const Eigen::Vector3d& direction, const Eigen::Array4Xd& first,
                      const Eigen::Array4Xd& second) {
  const auto sorted = [&](const Eigen::Array4Xd& pixels) {
    Eigen::VectorXd values = pixels.topRows<3>().matrix().transpose() * direction.normalized();
    std::sort(values.begin(), values.end());
    return values;
  };
  return (sorted(first) - sorted(second)).cwiseAbs().mean();
}

}  // namespace

TEST_CASE("a palette that is the source shifted gives that shift to every pixel") {
  const ColourFolder space;
  // Whole steps of a lattice of 18 levels, and the pixels in another order and number.
  const auto [red, green, blue] = GENERATE(table<int, int, int>({{0, 0, 0}, {90, -30, 15}}));
  const Eigen::Array4d shift(red, green, blue, 0);
  space.write("palette.png", png_file(128, 64, PngKind::rgb, [&](int x, int y) {
                std::vector<int> colour = gradient(y, x / 2);
                Eigen::Array3i::Map(colour.data()) += shift.head<3>().cast<int>();
                return colour;
              }));

  const double cost = space.get("cost", "source.png palette.png out.png --levels 18");

  CHECK_THAT(cost, WithinAbs(shift.square().sum(), 1e-6));
  CHECK((space.pixels_of("out.png") == space.pixels_of("source.png").colwise() + shift).all());
}

TEST_CASE("the output's colours are distributed like the palette's") {
  const ColourFolder space;
  space.write("palette.png", png_file(64, 64, PngKind::rgb, [](int x, int y) {
                return std::vector{230 - x * x / 32, 30 + x + 2 * y, 120 + (x * y) % 64};
              }));

  REQUIRE(space.run("source.png palette.png out.png").status == 0);

  const Eigen::Array4Xd palette = space.pixels_of("palette.png");
  const Eigen::Array4Xd output = space.pixels_of("out.png");
  CHECK((output.rowwise().mean() - palette.rowwise().mean()).abs().maxCoeff() < 0.1);
  for (const Eigen::Vector3d& direction :
       std::vector<Eigen::Vector3d>{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 1}, {1, -1, 0}}) {
    CAPTURE(direction);
    CHECK(distance_along(direction, space.pixels_of("source.png"), palette) > 25);
    CHECK(distance_along(direction, output, palette) < 4);  // Half a step of the lattice.
  }
}

TEST_CASE("alpha is kept, and transparent pixels count for nothing") {
  const ColourFolder space;
  space.write("faded.png", png_file(64, 64, PngKind::rgba, [](int x, int y) {
                return x < 8 ? std::vector{255, 0, 0, 0} : std::vector{30, 60, 90, 1 + 4 * y};
              }));
  space.write("palette.png", png_file(2, 1, PngKind::grey_alpha, [](int x, int /*y*/) {
                return x == 0 ? std::vector{150, 9} : std::vector{0, 0};
              }));

  REQUIRE(space.run("faded.png palette.png out.png --levels 18").status == 0);

  const Eigen::Array4Xd output = space.pixels_of("out.png");
  CHECK((output.row(3) == space.pixels_of("faded.png").row(3)).all());
  CHECK((output.row(3) == 0 || (output.topRows<3>() == 150).colwise().all()).all());
}

TEST_CASE("an output named as a JPEG is one") {
  const ColourFolder space;

  REQUIRE(space.run("source.png source.png out.JPG").status == 0);

  CHECK(space.read("out.JPG").starts_with("\xFF\xD8"));
  CHECK((space.pixels_of("out.JPG") - space.pixels_of("source.png")).abs().mean() < 2);
}

TEST_CASE("a failed transfer names the cause and leaves the output as it was") {
  const ColourFolder space;
  const auto with_alpha = [](int alpha) {
    return png_file(2, 2, PngKind::grey_alpha, [=](int, int) { return std::vector{99, alpha}; });
  };
  space.write("clear.png", with_alpha(0));
  space.write("misty.png", with_alpha(100));
  space.write("cut.png", space.read("source.png").substr(0, 200));
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"source.png source.png", "OUTPUT is required"},
      {"source.png cut.png plan.png", "cut.png: is damaged"},
      {"source.png clear.png plan.png", "clear.png: has no colours"},
      {"misty.png source.png out.jpg", "would lose the transparency"},
      {"source.png source.png plan.csv", ".png, .jpg or .jpeg"},
      {"source.png plan.png plan.png", "is an input"},
      {"source.png source.png nowhere/out.png", "cannot be written"},
      {"source.png source.png plan.png --levels 1", "--levels"},
  }));
  CAPTURE(arguments);

  const Outcome outcome = space.run(arguments);

  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, ContainsSubstring(cause));
  space.check_untouched();
}
