#pragma once

#include <Eigen/Core>

#include <filesystem>
#include <iosfwd>
#include <string_view>

namespace kantor::programs {

/// Red, green and blue, from 0 to 255.
using Colour = Eigen::Array3d;
/// In pixels from the top left corner.
using Position = Eigen::Vector2d;

struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  [[nodiscard]] Position centre() const { return {left + width / 2, top + height / 2}; }
  [[nodiscard]] Box inset(double margin) const {
    return {left + margin, top + margin, width - 2 * margin, height - 2 * margin};
  }
};

[[nodiscard]] bool is_picture_name(const std::filesystem::path& name);

/// A white image to draw smooth shapes on. What falls outside it is clipped.
class Canvas {
 public:
  Canvas(int width, int height);

  [[nodiscard]] Box bounds() const;

  void fill(const Box& box, const Colour& colour);
  void line(const Position& from, const Position& to, double width, const Colour& colour,
            double opacity);
  void disc(const Position& centre, double radius, const Colour& colour, double opacity = 1);
  void ring(const Position& centre, double radius, double width, const Colour& colour);
  /// Writes one line of ASCII, about `8 * scale` pixels high, and returns its width.
  double text(const Position& top_left, std::string_view text, int scale, const Colour& colour);

  /// In the format that `name` ends in.
  void write(std::ostream& stream, const std::filesystem::path& name) const;

 private:
  void blend(int x, int y, const Colour& colour, double opacity);
  template <class Coverage>
  void paint(const Box& box, const Colour& colour, const Coverage& coverage);

  int width_;
  int height_;
  /// A column for each pixel. Not bytes, in which thousands of faint lines would round to none.
  Eigen::Array3Xd pixels_;
};

}  // namespace kantor::programs
