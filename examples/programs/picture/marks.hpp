#pragma once

#include <Eigen/Core>

#include <limits>
#include <string>
#include <variant>
#include <vector>

// What a picture is made of, before it has a file format. Lengths are in canvas units.
namespace kantor::programs {

/// A canvas unit is half a typographic point, so a picture of 1000 units fills a page's width.
inline constexpr double points_per_unit = 0.5;
/// In a PNG, and in the images that an SVG or PDF embeds: 288 to the inch.
inline constexpr int pixels_per_unit = 2;

/// Red, green and blue, from 0 to 255.
using Colour = Eigen::Array3d;
/// From the top left corner.
using Position = Eigen::Vector2d;

struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  [[nodiscard]] double right() const { return left + width; }
  [[nodiscard]] double bottom() const { return top + height; }
  [[nodiscard]] Position centre() const { return {left + width / 2, top + height / 2}; }
  [[nodiscard]] Box inset(double margin) const {
    return {left + margin, top + margin, width - 2 * margin, height - 2 * margin};
  }
};

struct Patch {
  Box box = {};
  Colour colour = Colour::Zero();
};

struct Polyline {
  std::vector<Position> corners = {};
  double width = 1;
  Colour colour = Colour::Zero();
  double opacity = 1;
};

enum class Symbol { circle, square, triangle, diamond, inverted_triangle };

struct Marker {
  Position centre = Position::Zero();
  /// Of the circle with the symbol's area.
  double radius = 0;
  Colour colour = Colour::Zero();
  double opacity = 1;
  /// The width of an outline, or 0 to fill the symbol.
  double rim = 0;
  Symbol symbol = Symbol::circle;
};

/// A grid of flat colours that fills `box`.
struct Mosaic {
  Box box = {};
  Eigen::Index columns = 0;
  /// A column for each cell, row by row from the top left.
  Eigen::Array3Xd colours = {};
};

using AnyMark = std::variant<Patch, Polyline, Marker, Mosaic>;

/// Marks that are clipped to one box, in the order in which they cover each other.
struct MarkLayer {
  Box clip = {};
  std::vector<AnyMark> marks = {};
};

/// Which part of a text lies at its position.
enum class Anchor { start, middle, end };

struct TextStyle {
  /// The font's em.
  double size = 0;
  Colour colour = Colour::Zero();
  bool bold = false;
  Anchor anchor = Anchor::start;
  /// Whether the text reads from bottom to top.
  bool upward = false;
  /// A longer text loses its middle to an ellipsis.
  double room = std::numeric_limits<double>::infinity();
};

/// One line of printable UTF-8.
struct TextMark {
  /// The anchor, on the baseline.
  Position at = Position::Zero();
  std::string shown = {};
  /// The same, before it was shortened.
  std::string whole = {};
  TextStyle style = {};
};

/// The labels lie over all the layers.
struct Drawing {
  int width = 0;
  int height = 0;
  std::vector<MarkLayer> layers = {};
  std::vector<TextMark> labels = {};
};

}  // namespace kantor::programs
