#pragma once

#include <iosfwd>

#include "image/image.hpp"

// Each format gets 8 bits a channel, and the image's profile, which must be one for RGB.
namespace kantor::programs {

/// With an alpha channel, unless the image is opaque.
void write_png(std::ostream& stream, const Image& image);
/// Likewise. The stream must be able to seek.
void write_tiff(std::ostream& stream, const Image& image);

/// A JPEG has no alpha, and sides of at most `longest_jpeg_side`.
void write_jpeg(std::ostream& stream, const Image& image);
inline constexpr int longest_jpeg_side = 65500;

}  // namespace kantor::programs
