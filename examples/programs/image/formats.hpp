#pragma once

#include <Eigen/Core>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "image/reader.hpp"
#include "io/error.hpp"

// What the code for each format shares with the others and with the reader.
namespace kantor::programs {

/// Gets the width and height that a header claims, and may throw before they take any memory.
using ClaimCheck = std::function<void(std::uint32_t, std::uint32_t)>;

// Each gives the image upright, or throws a UserError.
StoredImage decode_jpeg(const std::string& file, const ClaimCheck& check_claim);
StoredImage decode_png(const std::string& file, const ClaimCheck& check_claim);
StoredImage decode_tiff(const std::string& file, const ClaimCheck& check_claim);

[[noreturn]] inline void refuse_image(std::string_view reason) {
  throw UserError("is damaged, cut short, or no PNG, JPEG or TIFF that can be read ({})", reason);
}

/// The 16-bit value of one step of an 8-bit sample.
inline constexpr int byte_step = 257;

/// The first `channels` samples of each pixel in row `y`, rounded to 8 bits.
inline Eigen::ArrayXX<unsigned char> row_in_bytes(const Image& image, Eigen::Index y,
                                                  int channels) {
  const auto row = image.pixels.block(0, y * image.width, channels, image.width);
  return ((row.cast<int>() + byte_step / 2) / byte_step).cast<unsigned char>();
}

}  // namespace kantor::programs
