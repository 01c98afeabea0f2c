// Runs of the kantor-transport binary on images.
#include <cmath>
#include <string>
#include <vector>

#include "dice.hpp"
#include "image/reader.hpp"
#include "image_files.hpp"
#include "program_folder.hpp"

using namespace kantor::programs;

namespace {

/// An uneven patch of 6 x 5 pixels on black.
Painter patch_at(int left, int top, int gain = 1) {
  return [=](int x, int y) -> std::vector<int> {
    x -= left;
    y -= top;
    return {x >= 0 && x < 6 && y >= 0 && y < 5 ? gain * (1 + (7 * x + 31 * y * y) % 100) : 0};
  };
}

Painter row_of(const std::vector<std::vector<int>>& pixels) {
  return [=](int x, int /*y*/) { return pixels.at(static_cast<std::size_t>(x)); };
}

class ImageFolder : public ProgramFolder {
 public:
  ImageFolder() : ProgramFolder(KANTOR_TRANSPORT) {
    // The second is twice as bright, 3 pixels to the right and 4 lower.
    write("a.png", png_file(20, 12, PngKind::grey, patch_at(2, 1)));
    write("b.PNG", png_file(20, 12, PngKind::grey, patch_at(5, 5, 2)));
    write("left.png", png_file(2, 1, PngKind::grey, row_of({{9}, {0}})));
    write("right.png", png_file(2, 1, PngKind::grey, row_of({{0}, {9}})));
  }
};

}  // namespace

TEST_CASE("an image and its shifted copy cost the shift, under every option") {
  const auto [arguments, member, expected] = GENERATE(table<std::string, std::string, double>({
      {"a.png b.PNG", "cost", 25},
      {"a.png b.PNG", "mass", 1},
      {"a.png b.PNG --metric euclidean", "cost", 5},
      {"a.png b.PNG --metric manhattan --offset 0.5", "cost", 7.5},
      {"a.png b.PNG --epsilon 0.05 --tolerance 1e-9", "cost", 25},
      {"a.png b.PNG --rule unbalanced --tau inf", "cost", 25},
      {"a.png b.PNG --rule elastic --offset -1000", "cost", -975},
      {"left.png right.png --rule partial --mass 0.25", "cost", 0.25},
      {"left.png right.png --rule partial --mass 0.25 --epsilon 1", "cost", 0.25},
      {"left.png right.png --rule unbalanced --tau 1", "mass", std::exp(-0.5)},
      {"left.png right.png --rule unbalanced --tau 1 --epsilon 1", "mass", std::exp(-1.0 / 3)},
      {"left.png right.png --rule elastic --epsilon 1 --unregularised-slack", "mass",
       std::exp(-1.0)},
  }));
  CAPTURE(arguments);

  CHECK_THAT(ImageFolder().get(member.c_str(), arguments), WithinRel(expected, 1e-5));
}

TEST_CASE("a pixel weighs its luma times its alpha, in every kind of PNG") {
  const ImageFolder space;
  const std::string colours = png_chunk("PLTE", {'\xFF', 0, 0, 0, 0, '\xFF'});
  // All mass goes to the left pixel, so the cost is the right one's share.
  const auto share = [&](PngKind kind, const std::vector<std::vector<int>>& pixels, int depth = 8,
                         const std::string& chunks = "") {
    space.write("two.png", png_file(2, 1, kind, row_of(pixels), depth, chunks));
    return space.get("cost", "two.png left.png");
  };

  CHECK_THAT(share(PngKind::grey, {{30}, {10}}), WithinRel(0.25, 1e-12));
  CHECK_THAT(share(PngKind::grey, {{999}, {1}}, 16), WithinRel(0.001, 1e-12));
  CHECK_THAT(share(PngKind::grey_alpha, {{80, 255}, {80, 51}}), WithinRel(1.0 / 6, 1e-12));
  CHECK_THAT(share(PngKind::rgb, {{200, 0, 200}, {0, 200, 0}}), WithinRel(0.587, 1e-12));
  CHECK(share(PngKind::rgba, {{1, 2, 3, 4}, {500, 500, 500, 0}}, 16) == 0);
  CHECK_THAT(share(PngKind::indexed, {{0}, {1}}, 8, colours), WithinRel(114.0 / 413, 1e-12));
  CHECK(share(PngKind::indexed, {{0}, {1}}, 8, colours + png_chunk("tRNS", {'\0'})) == 1);
}

TEST_CASE("a plan numbers the pixels row by row") {
  const ImageFolder space;
  space.write("p.png", png_file(3, 2, PngKind::grey, patch_at(2, -4)));
  space.write("q.png", png_file(3, 2, PngKind::grey, patch_at(-5, 1)));

  CHECK(space.get("cost", "p.png q.png --plan plan.csv") == 5);
  CHECK(space.read("plan.csv") == "source,target,mass\n2,3,1\n");
}

TEST_CASE("a JPEG is turned upright as its EXIF data says") {
  const ImageFolder space;
  // The corner at which the stored rows start, once it is shown.
  const auto [orientation, width, left, top] = GENERATE(table<int, int, int, int>({{0, 24, 0, 0},
                                                                                   {1, 24, 0, 0},
                                                                                   {2, 24, 16, 0},
                                                                                   {3, 24, 16, 8},
                                                                                   {4, 24, 0, 8},
                                                                                   {5, 16, 0, 0},
                                                                                   {6, 16, 8, 0},
                                                                                   {7, 16, 8, 16},
                                                                                   {8, 16, 0, 16},
                                                                                   {9, 24, 0, 0}}));
  CAPTURE(orientation);
  const auto block_at = [](int x0, int y0) -> Painter {
    return [=](int x, int y) { return std::vector{x / 8 == x0 / 8 && y / 8 == y0 / 8 ? 200 : 0}; };
  };
  space.write("stored.JPEG", jpeg_file(24, 16, block_at(0, 0), static_cast<char>(orientation)));
  space.write("shown.png", png_file(width, 40 - width, PngKind::grey, block_at(left, top)));

  CHECK_THAT(space.get("cost", "stored.JPEG shown.png"), WithinAbs(0, 1e-12));
}

TEST_CASE("the picture of two images shows each in its place and colour") {
  const ImageFolder space;
  const std::string backend = GENERATE(as<std::string>(), "", " --epsilon 1");

  REQUIRE(space.run("left.png right.png --picture plan.png" + backend).status == 0);

  const Image picture = read_image(space / "plan.png");
  const auto at = [&](int x, int y) { return picture.pixels.col(y * picture.width + x).eval(); };
  CHECK(at(200, 400)[2] > at(200, 400)[0] + 10000);  // Blue.
  CHECK(at(900, 400)[0] > at(900, 400)[2] + 10000);  // Orange.
  CHECK(at(815, 566).head<3>().maxCoeff() < 20000);  // The dot where the line ends.
}

TEST_CASE("a bad image exits with 2, names the cause and changes no file") {
  const ImageFolder space;
  const std::string png = space.read("a.png");
  const std::string jpeg = jpeg_file(20, 12, patch_at(2, 1));
  const std::size_t jpeg_size = jpeg.find("\xFF\xC0") + 5;
  const auto png_claiming = [&](unsigned side) {
    return std::string(png).replace(16, 8, big_endian(side, 4) + big_endian(side, 4));
  };
  space.write("tall.png", png_file(12, 20, PngKind::grey, patch_at(2, 1)));
  space.write("black.png", png_file(20, 12, PngKind::grey, patch_at(2, 1, 0)));
  space.write("cut.png", png.substr(0, png.size() - 30));
  space.write("cut.jpg", jpeg.substr(0, jpeg.size() - 30));
  space.write("vast.png", png_claiming(10000));
  space.write("vaster.png", png_claiming(2000000000));
  space.write("padded.png", png_claiming(20000) + std::string(100000, '\0'));
  space.write("vast.jpg", std::string(jpeg).replace(jpeg_size, 4, "\x27\x10\x27\x10"));
  space.write("empty.png", "");
  space.write("text.png", "1,2\n");
  space.write("points.csv", "1,2\n");
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"a.png tall.png", "a.png is 20 wide and 12 high, but tall.png is 12 wide and 20 high"},
      {"a.png points.csv", "a.png is an image, but points.csv is a table"},
      {"points.csv a.png", "a.png is an image, but points.csv is a table"},
      {"--cost a.png", "a.png: is an image, but a table"},
      {"a.png b.PNG --target-weights points.csv", "images are weights"},
      {"a.png b.PNG --metric cosine", "no distance between pixels"},
      {"a.png b.PNG --metric correlation", "correlation is no distance between pixels"},
      {"a.png black.png", "black.png: has no mass"},
      {"a.png absent.jpg", "absent.jpg: cannot be opened"},
      {"a.png cut.png", "cut.png: is damaged, cut short"},
      {"a.png cut.jpg", "cut.jpg: is damaged, cut short"},
      {"a.png empty.png", "empty.png: is damaged"},
      {"a.png text.png", "no PNG or JPEG"},
      {"a.png vast.png", "cannot hold the 10000 x 10000 pixels"},
      {"a.png vast.jpg", "cannot hold the 10000 x 10000 pixels"},
      {"a.png vaster.png", "Very large image"},
      {"a.png padded.png", "the limit is 134 million"},
  }));
  CAPTURE(arguments);

  const Outcome outcome = space.run(arguments + " --plan plan.csv --picture plan.png");

  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, ContainsSubstring(cause));
  space.check_untouched();
}

TEST_CASE("an image is refused wherever it is cut short", "[fuzz]") {
  const Folder folder;
  const Painter ramp = [](int x, int y) { return std::vector{20 * x + y}; };
  const bool png = GENERATE(false, true);
  const std::string file = png ? png_file(9, 9, PngKind::grey, ramp) : jpeg_file(9, 9, ramp, 6);
  const std::size_t unread_checksum = png ? 4 : 0;
  for (std::size_t size = 0; size < file.size() - unread_checksum; ++size) {
    CAPTURE(png, size);
    const std::string name = std::to_string(size);
    folder.write(name, file.substr(0, size));
    CHECK_THROWS_AS(read_image(folder / name), UserError);
  }
}

TEST_CASE("a JPEG with a damaged byte is refused, or gives an image of its size", "[fuzz]") {
  const Folder folder;
  const std::string whole = jpeg_file(
      9, 9, [](int x, int y) { return std::vector{20 * x + y}; }, 1);
  unsigned refused = 0;
  for (const int seed : fuzz::seeds()) {
    fuzz::Dice dice(seed);
    std::string file = whole;
    file[dice.below(file.size())] = static_cast<char>(dice.below(256));
    CAPTURE(seed);
    folder.write("damaged", file);
    try {
      const Image image = read_image(folder / "damaged");
      CHECK(image.pixels.cols() == Eigen::Index{image.width} * image.height);
    } catch (const UserError&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
}
