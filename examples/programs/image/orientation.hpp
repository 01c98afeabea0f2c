#pragma once

#include <string>
#include <string_view>

#include "image/image.hpp"

// An orientation is a number of Exif and TIFF: from 1, for an image that is stored upright, to 8.
namespace kantor::programs {

/// What comes before Exif data in a JPEG, but not in a PNG.
inline constexpr std::string_view exif_header("Exif\0\0", 6);

/// `exif` starts with `exif_header`. Gives 1 if it holds no orientation.
[[nodiscard]] int exif_orientation(const std::string& exif);

/// Leaves the image as it is if `orientation` is out of range, as viewers do.
void turn_upright(Image& image, int orientation);

}  // namespace kantor::programs
