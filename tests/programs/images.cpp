// Image files, read directly and by the kantor-transport binary.
#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "dice.hpp"
#include "image/reader.hpp"
#include "image_files.hpp"
#include "io/error.hpp"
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

using Rgba = Eigen::Array4i;

Image decoded(const std::string& file) {
  const Folder folder;
  folder.write("image", file);
  return read_image(folder / "image");
}

/// The largest difference from the `expected` pixels, on the scale of 16 bits.
int distance_from(const Image& image, const std::function<Rgba(int x, int y)>& expected) {
  int largest = 0;
  for (int k = 0; k < image.pixels.cols(); ++k) {
    const Rgba error = image.pixels.col(k).cast<int>() - expected(k % image.width, k / image.width);
    largest = std::max(largest, error.abs().maxCoeff());
  }
  return largest;
}

Rgba opaque_grey(int value) { return {value, value, value, UINT16_MAX}; }

std::vector<int> small_ramp(int x, int y) { return {(20 * x + y) % 256}; }

constexpr std::size_t png_end_bytes = 12;

/// Gives value v the colour (v, 0, 255 - v).
void set_tiff_palette(TIFF* tiff) {
  Eigen::Array<std::uint16_t, 256, 3> colours = decltype(colours)::Zero();
  for (int value = 0; value < 256; ++value)
    colours(value, 0) = static_cast<std::uint16_t>(257 * value);
  colours.col(2) = colours.col(0).reverse();
  TIFFSetField(tiff, TIFFTAG_COLORMAP, &colours(0, 0), &colours(0, 1), &colours(0, 2));
}

std::function<void(TIFF*)> tiff_extra_sample(std::uint16_t meaning) {
  return [=](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &meaning); };
}

/// A small file for each way through the reader.
std::map<std::string, std::string> files_of_every_kind() {
  const Painter colours = [](int x, int y) { return std::vector{9 * x, 9 * y, x + y}; };
  return {
      {"PNG", png_file(9, 9, PngKind::grey, small_ramp, 8,
                       png_chunk("eXIf", exif_data(6)) + png_chunk("tRNS", big_endian(20, 2)) +
                           png_chunk("tEXt", "Title" + big_endian(0, 1) + "ramp"))},
      {"JPEG", jpeg_file(9, 9, small_ramp, jpeg_exif(6))},
      {"progressive JPEG", jpeg_file(9, 9, colours, "", true)},
      {"TIFF", tiff_file({{9, 9, small_ramp, 16}}, "wb")},
      {"tiled TIFF",
       tiff_file({{18, 3, colours, 8, PHOTOMETRIC_RGB, COMPRESSION_LZW, true, true}})},
      {"palette TIFF", tiff_file({{.width = 9,
                                   .height = 9,
                                   .paint = small_ramp,
                                   .model = PHOTOMETRIC_PALETTE,
                                   .compression = COMPRESSION_ADOBE_DEFLATE,
                                   .finish = set_tiff_palette}})},
  };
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

TEST_CASE("every format is turned upright by its orientation") {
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
  const Painter stored = block_at(0, 0);
  const Painter shown = block_at(left, top);
  const std::string exif = png_chunk("eXIf", exif_data(orientation));
  const std::string png = png_file(24, 16, PngKind::grey, stored);
  const std::string others =
      jpeg_segment(JPEG_COM, "a comment") + jpeg_segment(JPEG_APP0 + 1, "http://ns.adobe.com/xap/");
  TiffPage page{24, 16, stored};
  if (orientation % 9 != 0) page.tags[TIFFTAG_ORIENTATION] = orientation;
  TiffPage indexed = page;
  indexed.model = PHOTOMETRIC_PALETTE;
  indexed.finish = set_tiff_palette;

  for (const auto& [kind, file] : std::map<std::string, std::string>{
           {"JPEG", jpeg_file(24, 16, stored, jpeg_exif(orientation))},
           {"JPEG, Exif last", jpeg_file(24, 16, stored, others + jpeg_exif(orientation))},
           {"PNG", png_file(24, 16, PngKind::grey, stored, 8, exif)},
           {"PNG, Exif last", std::string(png).insert(png.size() - png_end_bytes, exif)},
           {"TIFF", tiff_file({page})},
           {"palette TIFF", tiff_file({indexed})}}) {
    INFO(kind);
    const Image image = decoded(file);
    REQUIRE(image.width == width);
    REQUIRE(image.height == 40 - width);
    int wrong = 0;
    for (int k = 0; k < 24 * 16; ++k)
      wrong += image.pixels(0, k) == 257 * shown(k % width, k / width)[0] ? 0 : 1;
    CHECK(wrong == 0);
  }
}

TEST_CASE("a PNG gives its stored values, packed, interlaced or with a gamma") {
  const auto png_of = [](char bits, char interlaced, const std::string& rows) {
    const std::string size = big_endian(2, 4) + big_endian(2, 4);
    return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", size + std::string{bits, 0, 0, 0, interlaced}) +
           png_chunk("gAMA", big_endian(100000, 4)) + png_chunk("IDAT", deflated(rows)) +
           png_chunk("IEND", "");
  };
  const auto thirds = [](int x, int y) { return opaque_grey((2 * y + x) * 21845); };

  CHECK(distance_from(decoded(png_of(2, 0, {0, '\x10', 0, '\xB0'})), thirds) == 0);
  CHECK(distance_from(decoded(png_of(8, 1, {0, 0, 0, '\x55', 0, '\xAA', '\xFF'})), thirds) == 0);
}

TEST_CASE("a PNG's transparent colour is transparent at either depth") {
  const int depth = GENERATE(8, 16);
  const Image image = decoded(png_file(2, 1, PngKind::grey, row_of({{7}, {8}}), depth,
                                       png_chunk("tRNS", big_endian(7, 2))));

  CHECK(image.pixels(3, 0) == 0);
  CHECK((image.pixels.col(1).cast<int>() == opaque_grey(depth == 8 ? 8 * 257 : 8)).all());
}

TEST_CASE("a JPEG reads the same when progressive, or with a camera's quirks") {
  const Painter blocks = [](int x, int y) { return std::vector{50 * (x / 8) + 7 * (y / 8)}; };
  const std::string plain = jpeg_file(24, 16, blocks);
  const std::string bad_profile = jpeg_segment(JPEG_APP0 + 2, "ICC_PROFILE" + big_endian(0x901, 3));

  for (const std::string& file :
       {plain, jpeg_file(24, 16, blocks, "", true), jpeg_file(24, 16, blocks, bad_profile),
        std::string(plain).insert(plain.find("\xFF\xDB"), "stray"), plain + "a trailer"}) {
    CHECK(distance_from(decoded(file),
                        [&](int x, int y) { return opaque_grey(257 * blocks(x, y)[0]); }) == 0);
  }
}

TEST_CASE("black ink dims the other three") {
  const auto all = [](const std::vector<int>& inks) { return [=](int, int) { return inks; }; };

  for (const std::string& file :
       {jpeg_file(8, 8, all({255, 100, 0, 51})),
        tiff_file({{8, 8, all({0, 155, 255, 204}), 8, PHOTOMETRIC_SEPARATED}})}) {
    CHECK(distance_from(decoded(file),
                        [](int, int) { return Rgba(51 * 257, 20 * 257, 0, UINT16_MAX); }) == 0);
  }
}

TEST_CASE("a TIFF gives its stored values, however they are laid out") {
  const int bits = GENERATE(8, 16);
  const int model = GENERATE(PHOTOMETRIC_MINISBLACK, PHOTOMETRIC_MINISWHITE, PHOTOMETRIC_RGB);
  const int compression =
      GENERATE(COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS);
  const auto [tiled, planar, alpha, mode] =
      GENERATE(table<bool, bool, bool, const char*>({{false, false, false, "wb"},
                                                     {true, false, true, "wl"},
                                                     {false, true, true, "w8"},
                                                     {true, true, false, "wb"}}));
  CAPTURE(bits, model, compression, tiled, planar, alpha, mode);
  const int colours = model == PHOTOMETRIC_RGB ? 3 : 1;
  const auto sample = [&](int x, int y, int c) {
    return (1237 * x + 89 * y + 7001 * c) % (1 << bits);
  };
  const int samples = colours + (alpha ? 1 : 0);
  const Painter paint = [&](int x, int y) {
    std::vector<int> pixel = {sample(x, y, 0), sample(x, y, 1), sample(x, y, 2), sample(x, y, 3)};
    pixel.resize(static_cast<std::size_t>(samples));
    return pixel;
  };
  TiffPage page{37, 19, paint, bits, model, compression, tiled, planar};
  if (alpha) page.finish = tiff_extra_sample(EXTRASAMPLE_UNASSALPHA);

  const Image image = decoded(tiff_file({page}, mode));

  REQUIRE(image.width == 37);
  REQUIRE(image.height == 19);
  const auto expected = [&](int x, int y) {
    const int step = bits == 8 ? 257 : 1;
    Rgba pixel = opaque_grey(0);
    for (int c = 0; c < 3; ++c) pixel[c] = step * sample(x, y, c % colours);
    if (model == PHOTOMETRIC_MINISWHITE) pixel.head<3>() = UINT16_MAX - pixel.head<3>();
    if (samples > colours) pixel[3] = step * sample(x, y, colours);
    return pixel;
  };
  CHECK(distance_from(image, expected) == 0);
}

TEST_CASE("a TIFF's palette is looked up, and its premultiplied alpha divided out") {
  TiffPage page{9, 20, small_ramp, 8, PHOTOMETRIC_PALETTE};
  page.finish = set_tiff_palette;
  CHECK(distance_from(decoded(tiff_file({page})), [](int x, int y) {
          const int red = 257 * small_ramp(x, y)[0];
          return Rgba(red, 0, UINT16_MAX - red, UINT16_MAX);
        }) == 0);

  page = {1, 1, row_of({{10, 20, 51, 51}}), 8, PHOTOMETRIC_RGB};
  page.finish = tiff_extra_sample(EXTRASAMPLE_ASSOCALPHA);
  CHECK(
      (decoded(tiff_file({page})).pixels.col(0).cast<int>() == 257 * Rgba(50, 100, 255, 51)).all());
}

TEST_CASE("a TIFF with a thumbnail and a microscope's own tag is read in silence") {
  const ImageFolder space;
  TiffPage page{20, 12, patch_at(5, 5, 600), 16};
  page.finish = [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_COPYRIGHT, "own"); };
  TiffPage thumbnail{2, 1, small_ramp};
  thumbnail.tags[TIFFTAG_SUBFILETYPE] = FILETYPE_REDUCEDIMAGE;
  std::string file = tiff_file({page, thumbnail}, "wb");
  constexpr unsigned unknown_tag = 65000;
  space.write("b.TIFF", file.replace(file.find(big_endian(TIFFTAG_COPYRIGHT, 2) + big_endian(2, 2)),
                                     2, big_endian(unknown_tag, 2)));

  CHECK_THAT(space.get("cost", "a.png b.TIFF"), WithinRel(25, 1e-9));
  CHECK_THAT(space.run("a.png b.TIFF").err,
             Catch::Matchers::Matches("a.png and b.TIFF: \\d+ x \\d+ pixels\n"));
}

TEST_CASE("a TIFF that would be read only in part is refused with the cause") {
  const auto check = [](const std::vector<TiffPage>& pages, const char* cause) {
    CHECK_THROWS_WITH(decoded(tiff_file(pages)), ContainsSubstring(cause));
  };
  const TiffPage plain{4, 3, small_ramp};
  const auto with = [&](int bits, ttag_t tag, int value) {
    TiffPage page = plain;
    page.bits = bits;
    page.tags[tag] = value;
    return page;
  };
  const TiffPage preview = with(8, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
  TiffPage stack = plain;
  stack.finish = [](TIFF* tiff) {
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, "ImageJ=1.54\nimages=12\n");
  };

  check({plain, plain}, "several pages");
  check({plain, preview, plain}, "several pages");
  check({stack}, "several pages");
  check({preview, plain}, "starts with a preview");
  check({with(32, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP)}, "32-bit floating-point samples");
  check({with(32, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)}, "32-bit samples");
  check({with(16, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT)}, "16-bit signed samples");
  check({{1, 1, row_of({{1, 2, 3}})}}, "has 3 channels");
}

TEST_CASE("the picture of two images shows each in its place and colour") {
  const ImageFolder space;
  const std::string backend = GENERATE(as<std::string>(), "", " --epsilon 1");

  REQUIRE(space.run("left.png right.png --picture plan.png" + backend).status == 0);

  const Image picture = read_image(space / "plan.png");
  // The legend is left out.
  Eigen::AlignedBox2i blue;
  Eigen::AlignedBox2i orange;
  std::vector<Eigen::Vector2i> dark;
  for (int k = 0; k < picture.width * (picture.height * 3 / 4); ++k) {
    const Eigen::Vector2i place(k % picture.width, k / picture.width);
    const std::uint16_t* const pixel = picture.pixels.data() + std::ptrdiff_t{4} * k;
    if (pixel[2] > pixel[0] + 10000) blue.extend(place);
    if (pixel[0] > pixel[2] + 10000) orange.extend(place);
    if (std::max({pixel[0], pixel[1], pixel[2]}) < 20000) dark.push_back(place);
  }
  REQUIRE((blue.volume() > 1000 && orange.volume() > 1000 && !blue.isEmpty() && !orange.isEmpty()));
  CHECK(blue.max().x() <= orange.min().x());
  // The dot where the line ends.
  CHECK(std::ranges::any_of(
      dark, [&](const auto& at) { return (at - orange.center()).squaredNorm() <= 9; }));
}

TEST_CASE("a bad image exits with 2, names the cause and changes no file") {
  const ImageFolder space;
  const std::string png = space.read("a.png");
  const std::string jpeg = jpeg_file(20, 12, patch_at(2, 1));
  const std::size_t jpeg_size = jpeg.find("\xFF\xC0") + 5;
  const auto png_claiming = [&](unsigned side) {
    const std::string header = big_endian(side, 4) + big_endian(side, 4) + png.substr(24, 5);
    return std::string(png).replace(8, 25, png_chunk("IHDR", header));
  };
  const std::string tiff = tiff_file(
      {{9, 9, small_ramp, 8, PHOTOMETRIC_MINISBLACK, COMPRESSION_ADOBE_DEFLATE, true}}, "wb");
  const auto tiff_claiming = [&](unsigned side, std::initializer_list<ttag_t> tags) {
    std::string file = tiff;
    for (const ttag_t tag : tags) {
      const std::string entry = big_endian(tag, 2) + big_endian(TIFF_SHORT, 2) + big_endian(1, 4);
      file.replace(file.find(entry) + entry.size(), 2, big_endian(side, 2));
    }
    return file;
  };
  const auto flipped = [](std::string file, std::size_t place) {
    file[place] = static_cast<char>(file[place] ^ 1);
    return file;
  };
  // Its chunks are sound, and the last one holds nothing but the wrong zlib checksum.
  const std::string rows = deflated(std::string(std::size_t{12} * 21, '\1'));
  space.write("adler.png", png.substr(0, 33) + png_chunk("IDAT", rows.substr(0, rows.size() - 4)) +
                               png_chunk("IDAT", "oops") + png_chunk("IEND", ""));
  space.write("flipped.png", flipped(png, png.size() - png_end_bytes - 1));
  space.write("flipped.tif", flipped(tiff, 40));
  space.write("cut.tif", tiff.substr(0, tiff.size() - 30));
  space.write("vast.tif", tiff_claiming(20000, {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH,
                                                TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH}));
  space.write("tiles.tif", tiff_claiming(32000, {TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH}));
  space.write("other.tif", "P5 1 1 255 A");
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
      {"a.png text.png", "no PNG, JPEG or TIFF"},
      {"a.png other.tif", "no PNG, JPEG or TIFF"},
      {"a.png flipped.png", "IDAT: CRC error"},
      {"a.png adler.png", "IDAT: incorrect data check"},
      {"a.png flipped.tif", "flipped.tif: is damaged"},
      {"a.png cut.tif", "cut.tif: is damaged, cut short"},
      {"a.png vast.tif", "has 20000 x 20000 pixels, but the limit"},
      {"a.png tiles.tif", "has tiles of 32000 x 32000 pixels"},
      {"a.png vast.png", "cannot hold the 10000 x 10000 pixels"},
      {"a.png vast.jpg", "cannot hold the 10000 x 10000 pixels"},
      {"a.png vaster.png", "cannot hold the 2000000000 x 2000000000 pixels"},
      {"a.png padded.png", "the limit is 134 million"},
  }));
  CAPTURE(arguments);

  const Outcome outcome = space.run(arguments + " --plan plan.csv --picture plan.png");

  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, ContainsSubstring(cause));
  CHECK(std::ranges::count(outcome.err, '\n') == 1);  // No library adds a line of its own.
  space.check_untouched();
}

TEST_CASE("an image is refused wherever it is cut short", "[fuzz]") {
  for (const auto& [kind, file] : files_of_every_kind()) {
    INFO(kind);
    CHECK_NOTHROW(decoded(file));
    for (std::size_t size = 0; size < file.size(); ++size) {
      CAPTURE(size);
      CHECK_THROWS_AS(decoded(file.substr(0, size)), UserError);
    }
  }
}

TEST_CASE("a PNG is refused whichever bit is flipped", "[fuzz]") {
  const std::string whole = files_of_every_kind().at("PNG");
  for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    CAPTURE(bit);
    std::string file = whole;
    file[bit / 8] = static_cast<char>(file[bit / 8] ^ (1 << (bit % 8)));
    CHECK_THROWS_AS(decoded(file), UserError);
  }
}

TEST_CASE("a file with a damaged byte is refused, or gives an image of its size", "[fuzz]") {
  for (const auto& [kind, whole] : files_of_every_kind()) {
    INFO(kind);
    unsigned refused = 0;
    for (const int seed : fuzz::seeds()) {
      fuzz::Dice dice(seed);
      std::string file = whole;
      file[dice.below(file.size())] = static_cast<char>(dice.below(256));
      CAPTURE(seed);
      try {
        const Image image = decoded(file);
        CHECK(image.pixels.cols() == Eigen::Index{image.width} * image.height);
      } catch (const UserError&) {
        ++refused;
      }
    }
    CHECK(refused > 0);
  }
}
