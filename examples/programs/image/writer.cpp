#include "image/writer.hpp"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#include <stb_image_write.h>

#include <new>
#include <ostream>

namespace kantor::programs {
namespace {

Eigen::ArrayXX<unsigned char> in_bytes(const Image& image, int channels) {
  return ((image.pixels.topRows(channels).cast<int>() + 128) / 257).cast<unsigned char>();
}

void append_to(void* stream, void* data, int size) {
  static_cast<std::ostream*>(stream)->write(static_cast<const char*>(data), size);
}

}  // namespace

void write_png(std::ostream& stream, const Image& image) {
  const int channels = image.opaque() ? 3 : 4;
  if (stbi_write_png_to_func(append_to, &stream, image.width, image.height, channels,
                             in_bytes(image, channels).data(), channels * image.width) == 0) {
    throw std::bad_alloc();
  }
}

void write_jpeg(std::ostream& stream, const Image& image) {
  constexpr int quality = 95;  // Above 90, stb keeps the colour of every pixel.
  stbi_write_jpg_to_func(append_to, &stream, image.width, image.height, 3,
                         in_bytes(image, 3).data(), quality);
}

}  // namespace kantor::programs
