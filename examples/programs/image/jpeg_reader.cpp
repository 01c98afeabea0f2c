#include "image/jpeg_reader.hpp"

#include <array>
#include <cstdio>
#include <memory>

// libjpeg's headers need FILE, and this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "io/error.hpp"

namespace kantor::programs {
namespace {

[[noreturn]] void refuse_jpeg(j_common_ptr decoder) {
  std::array<char, JMSG_LENGTH_MAX> reason{};
  decoder->err->format_message(decoder, reason.data());
  throw UserError("is damaged, cut short, or no PNG or JPEG that can be read ({})", reason.data());
}

/// After most warnings libjpeg makes pixels up. These others are quirks of cameras, and lose none.
void judge_jpeg_message(j_common_ptr decoder, int level) {
  const int code = decoder->err->msg_code;
  const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_NOT_SEQUENTIAL ||
                        code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM;
  if (level < 0 && !harmless) refuse_jpeg(decoder);
}

}  // namespace

Image decode_jpeg(std::span<const unsigned char> file,
                  const std::function<void(int, int)>& check_size) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct decoder{};
  decoder.err = jpeg_std_error(&errors);
  errors.error_exit = refuse_jpeg;
  errors.emit_message = judge_jpeg_message;
  jpeg_create_decompress(&decoder);
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> release(
      &decoder, jpeg_destroy_decompress);
  jpeg_mem_src(&decoder, file.data(), file.size());
  jpeg_read_header(&decoder, TRUE);

  Image image{.width = static_cast<int>(decoder.image_width),
              .height = static_cast<int>(decoder.image_height)};
  check_size(image.width, image.height);
  const bool inks = decoder.num_components == 4;
  decoder.out_color_space = inks ? JCS_CMYK : JCS_RGB;
  jpeg_start_decompress(&decoder);
  image.pixels.setConstant(4, Eigen::Index{image.width} * image.height, UINT16_MAX);
  Eigen::Array<JSAMPLE, Eigen::Dynamic, Eigen::Dynamic> line(inks ? 4 : 3, image.width);
  for (Eigen::Index y = 0; y < image.height; ++y) {
    JSAMPROW samples = line.data();
    jpeg_read_scanlines(&decoder, &samples, 1);
    for (Eigen::Index x = 0; x < image.width; ++x) {
      // Inks are stored inverted, so black dims the other three.
      const int brightness = inks ? line(3, x) : 255;
      for (int c = 0; c < 3; ++c)
        image.pixels(c, y * image.width + x) =
            static_cast<std::uint16_t>(line(c, x) * brightness * 257 / 255);
    }
  }
  return image;
}

}  // namespace kantor::programs
