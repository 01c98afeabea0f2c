#include "picture/canvas.hpp"

#include <stb_easy_font.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "image/writer.hpp"

namespace kantor::programs {
namespace {

/// How much of a pixel lies in a shape, if its centre is `depth` inside the shape's edge.
double covered(double depth) { return std::clamp(depth + 0.5, 0.0, 1.0); }

/// The length that [low, high] shares with the pixel centred at `x`.
double overlap(double x, double low, double high) {
  return std::max(0.0, std::min(high, x + 0.5) - std::max(low, x - 0.5));
}

int pixel_at(double x) { return static_cast<int>(std::floor(x)); }

Box square_around(const Position& centre, double reach) {
  return {centre.x() - reach, centre.y() - reach, 2 * reach, 2 * reach};
}

using Dots = std::set<std::pair<int, int>>;

/// The lit pixels of a text in stb's built-in font, which needs no font file.
Dots dots_of(std::string ascii) {
  // A glyph comes as a few rectangles, each four vertices of x, y, z and a colour.
  using Rectangle = std::array<std::array<float, 4>, 4>;
  constexpr std::size_t most_per_glyph = 16;
  std::vector<Rectangle> rectangles(most_per_glyph * ascii.size());
  const int count = stb_easy_font_print(0, 0, ascii.data(), nullptr, rectangles.data(),
                                        static_cast<int>(rectangles.size() * sizeof(Rectangle)));
  rectangles.resize(static_cast<std::size_t>(count));
  Dots dots;
  for (const Rectangle& corner : rectangles) {
    for (int x = pixel_at(corner[0][0]); x < pixel_at(corner[2][0]); ++x) {
      for (int y = pixel_at(corner[0][1]); y < pixel_at(corner[2][1]); ++y) dots.emplace(x, y);
    }
  }
  return dots;
}

}  // namespace

Canvas::Canvas(int width, int height)
    : width_(width),
      height_(height),
      pixels_(Eigen::Array3Xd::Constant(3, Eigen::Index{width} * height, 255)) {}

Box Canvas::bounds() const {
  return {0, 0, static_cast<double>(width_), static_cast<double>(height_)};
}

void Canvas::blend(int x, int y, const Colour& colour, double opacity) {
  if (x < 0 || y < 0 || x >= width_ || y >= height_) return;
  auto pixel = pixels_.col(Eigen::Index{y} * width_ + x);
  pixel += opacity * (colour - pixel);
}

template <class Coverage>
void Canvas::paint(const Box& box, const Colour& colour, const Coverage& coverage) {
  for (int y = pixel_at(box.top); y <= pixel_at(box.top + box.height); ++y) {
    for (int x = pixel_at(box.left); x <= pixel_at(box.left + box.width); ++x) {
      blend(x, y, colour, coverage(Position(x + 0.5, y + 0.5)));
    }
  }
}

void Canvas::fill(const Box& box, const Colour& colour) {
  paint(box, colour, [&](const Position& p) {
    return overlap(p.x(), box.left, box.left + box.width) *
           overlap(p.y(), box.top, box.top + box.height);
  });
}

void Canvas::line(const Position& from, const Position& to, double width, const Colour& colour,
                  double opacity) {
  // Walk the longer axis, and at each step paint the few pixels that the line crosses there.
  const Position step = to - from;
  const int along = std::abs(step.x()) >= std::abs(step.y()) ? 0 : 1;
  const int across = 1 - along;
  if (step[along] == 0) return;
  const double slope = step[across] / step[along];
  const double reach = std::hypot(1.0, slope) * width / 2;
  const double start = std::min(from[along], to[along]);
  const double end = std::max(from[along], to[along]);
  for (int u = pixel_at(start); u <= pixel_at(end); ++u) {
    const double middle = from[across] + slope * (u + 0.5 - from[along]);
    const double strength = opacity * overlap(u + 0.5, start, end);
    for (int v = pixel_at(middle - reach); v <= pixel_at(middle + reach); ++v) {
      blend(along == 0 ? u : v, along == 0 ? v : u, colour,
            strength * overlap(v + 0.5, middle - reach, middle + reach));
    }
  }
}

void Canvas::disc(const Position& centre, double radius, const Colour& colour, double opacity) {
  const double strength = opacity * std::min(1.0, 2 * radius);  // A vanishing disc fades away.
  paint(square_around(centre, radius + 1), colour,
        [&](const Position& p) { return strength * covered(radius - (p - centre).norm()); });
}

void Canvas::ring(const Position& centre, double radius, double width, const Colour& colour) {
  paint(square_around(centre, radius + 1), colour,
        [&](const Position& p) { return overlap((p - centre).norm(), radius - width, radius); });
}

double Canvas::text(const Position& top_left, std::string_view text, int scale,
                    const Colour& colour) {
  std::string ascii(text);
  std::replace_if(
      ascii.begin(), ascii.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');

  // Joining neighbouring dots with round strokes smooths the font's staircases.
  const Dots dots = dots_of(ascii);
  const double size = scale;
  const Position origin = top_left.array().round() + size / 2;
  for (const auto& [x, y] : dots) {
    const Position here = origin + size * Position(x, y);
    disc(here, size / 2, colour);
    for (const auto& [dx, dy] :
         {std::pair(1, 0), std::pair(0, 1), std::pair(1, 1), std::pair(-1, 1)}) {
      const bool around_corner =
          dx * dy != 0 && (dots.contains({x + dx, y}) || dots.contains({x, y + dy}));
      if (dots.contains({x + dx, y + dy}) && !around_corner) {
        line(here, here + size * Position(dx, dy), size, colour, 1);
      }
    }
  }
  return size * stb_easy_font_width(ascii.data());
}

bool is_picture_name(const std::filesystem::path& name) { return has_extension(name, ".png"); }

void Canvas::write(std::ostream& stream, const std::filesystem::path& /*name*/) const {
  Image image{.width = width_, .height = height_};
  image.pixels.setConstant(4, pixels_.cols(), UINT16_MAX);
  image.pixels.topRows<3>() = (pixels_.round() * (Image::full / 255)).cast<std::uint16_t>();
  programs::write_png(stream, image);
}

}  // namespace kantor::programs
