#pragma once

#include <Eigen/Core>

#include <cstdint>
#include <filesystem>
#include <string>

#include "io/text.hpp"

namespace kantor::programs {

struct Image {
  /// The value of a channel that is fully lit, or opaque.
  static constexpr double full = 65535;

  int width = 0;
  int height = 0;
  /// Red, green, blue and alpha in a column for each pixel, row by row from the top left.
  Eigen::Array<std::uint16_t, 4, Eigen::Dynamic> pixels = {};
  /// The ICC profile that the file holds, if any.
  std::string profile = {};

  [[nodiscard]] bool opaque() const { return (pixels.row(3) == UINT16_MAX).all(); }
};

inline bool is_jpeg_name(const std::filesystem::path& path) {
  return has_extension(path, ".jpg") || has_extension(path, ".jpeg");
}

inline bool is_tiff_name(const std::filesystem::path& path) {
  return has_extension(path, ".tif") || has_extension(path, ".tiff");
}

inline bool is_image_name(const std::filesystem::path& path) {
  return has_extension(path, ".png") || is_jpeg_name(path) || is_tiff_name(path);
}

}  // namespace kantor::programs
