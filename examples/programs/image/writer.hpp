#pragma once

#include <iosfwd>

#include "image/image.hpp"

// Both formats get 8 bits a channel.
namespace kantor::programs {

/// With an alpha channel, unless the image is opaque.
void write_png(std::ostream& stream, const Image& image);

/// A JPEG has no alpha, and sides of at most `longest_jpeg_side`.
void write_jpeg(std::ostream& stream, const Image& image);
inline constexpr int longest_jpeg_side = 65535;

}  // namespace kantor::programs
