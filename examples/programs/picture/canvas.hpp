#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string_view>

#include "picture/marks.hpp"

namespace kantor::programs {

/// Whether the name ends in `.png`, `.svg` or `.pdf`, in any letter case.
[[nodiscard]] bool is_picture_name(const std::filesystem::path& name);

/// A white page that records what is drawn on it, for Cairo to render in any of the formats.
class Canvas {
 public:
  Canvas(int width, int height);

  [[nodiscard]] Box bounds() const;

  void add(AnyMark mark);
  void fill(const Box& box, const Colour& colour);
  void line(const Position& from, const Position& to, double width, const Colour& colour,
            double opacity = 1);
  void disc(const Position& centre, double radius, const Colour& colour, double opacity = 1);
  /// Writes any bytes as one line, which is centred on `at` across its direction, and lies over
  /// every mark. Returns its length.
  double text(const Position& at, std::string_view bytes, const TextStyle& style);

  /// Clips what `draw` adds to `box`. If that is thousands of marks, or a mosaic, an SVG or PDF
  /// holds it as one image, so that the file's size has a bound. Calls do not nest.
  void within(const Box& box, const std::function<void()>& draw);

  /// In the format that `name` ends in. A failure to write is left in the stream's state.
  void write(std::ostream& stream, const std::filesystem::path& name) const;

 private:
  Drawing drawing_;
};

}  // namespace kantor::programs
