#pragma once

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "folder.hpp"
#include "image/reader.hpp"
#include "picture/style.hpp"

// What the tests read back from a picture's files.
namespace kantor::programs::picture_tests {

inline std::string file_of(const Canvas& canvas, const std::string& name) {
  std::ostringstream stream;
  canvas.write(stream, name);
  return stream.str();
}

/// A canvas after a trip through its PNG file.
class Printed {
 public:
  explicit Printed(const Canvas& canvas) {
    const Folder folder;
    folder.write("picture.png", file_of(canvas, "picture.png"));
    image_ = read_image(folder / "picture.png");
  }

  [[nodiscard]] const Image& image() const { return image_; }

  [[nodiscard]] Colour at(const Position& place) const {
    const Eigen::Vector2i pixel = (place * pixels_per_unit).cast<int>();
    return image_.pixels.col(pixel.y() * image_.width + pixel.x()).head<3>().cast<double>() /
           (Image::full / 255);
  }
  [[nodiscard]] bool is_blank(const Position& place) const { return (at(place) == paper()).all(); }

  /// The mean over `box`, from 0 for white to 1 for black.
  [[nodiscard]] double darkness(const Box& box) const {
    double sum = 0;
    int count = 0;
    for (double y = box.top; y < box.bottom(); y += 1.0 / pixels_per_unit) {
      for (double x = box.left; x < box.right(); x += 1.0 / pixels_per_unit, ++count) {
        sum += 1 - at({x, y})[0] / 255;
      }
    }
    return sum / count;
  }

 private:
  Image image_;
};

/// The content of each `<text>` element, still escaped.
inline std::vector<std::string> texts_in(const std::string& svg) {
  std::vector<std::string> texts;
  for (auto at = svg.find("<text "); at != std::string::npos; at = svg.find("<text ", at + 1)) {
    const auto start = svg.find('>', at) + 1;
    texts.push_back(svg.substr(start, svg.find("</text>", start) - start));
  }
  return texts;
}

inline auto times_written(const Canvas& canvas, const std::string& text) {
  return std::ranges::count(texts_in(file_of(canvas, "picture.svg")), text);
}

}  // namespace kantor::programs::picture_tests
