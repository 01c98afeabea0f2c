#include "image/reader.hpp"

#include <libexif/exif-data.h>

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_FAILURE_USERMSG
#define STBI_NO_STDIO
#define STBI_ONLY_PNG
#include <stb_image.h>

#include <fstream>
#include <iterator>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "image/jpeg_reader.hpp"
#include "io/error.hpp"
#include "io/input_file.hpp"

namespace kantor::programs {
namespace {

using Bytes = std::vector<unsigned char>;

/// stb counts the bytes of an image in an `int`.
constexpr double most_pixels = 0x1p27;

bool is_jpeg(const Bytes& file) { return !file.empty() && file.front() == 0xFF; }

void check_claimed_size(const Bytes& file, int width, int height) {
  // JPEG spends a bit at least on 8 x 8 pixels. PNG deflates 1-bit pixels by 1032 to 1 at most.
  const double pixels_per_byte = is_jpeg(file) ? 8 * 64 : 8 * 1032;
  const double pixels = static_cast<double>(width) * height;
  if (pixels > pixels_per_byte * static_cast<double>(file.size())) {
    throw UserError("is damaged or cut short: {} bytes cannot hold the {} x {} pixels it claims",
                    file.size(), width, height);
  }
  if (pixels > most_pixels) {
    throw UserError("has {} x {} pixels, but the limit is {:.0f} million; scale it down", width,
                    height, most_pixels / 1e6);
  }
}

Image decode_png(const Bytes& file, const SizeCheck& check_size) {
  Image image;
  // The decoder stops at a bad header too, and gives the better reason.
  if (stbi_info_from_memory(file.data(), static_cast<int>(file.size()), &image.width, &image.height,
                            nullptr))
    check_size(image.width, image.height);
  const std::unique_ptr<stbi_us, void (*)(void*)> samples(
      stbi_load_16_from_memory(file.data(), static_cast<int>(file.size()), &image.width,
                               &image.height, nullptr, 4),
      stbi_image_free);
  if (!samples) {
    const char* const reason = stbi_failure_reason();
    throw UserError("is damaged, cut short, or no PNG or JPEG that can be read ({})",
                    reason != nullptr ? reason : "no reason given");
  }
  image.pixels =
      decltype(image.pixels)::Map(samples.get(), 4, Eigen::Index{image.width} * image.height);
  return image;
}

/// From 1, for an image that is stored upright, to 8.
int exif_orientation(const Bytes& jpeg) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(jpeg.data(), static_cast<unsigned>(jpeg.size())), exif_data_unref);
  const ExifEntry* const entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

Image upright(Image stored, int orientation) {
  if (orientation == 1) return stored;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation % 4 >= 2;
  const bool from_bottom = (orientation - 1) % 4 >= 2;
  Image image{.width = transposed ? stored.height : stored.width,
              .height = transposed ? stored.width : stored.height};
  image.pixels.resizeLike(stored.pixels);
  Eigen::Index next = 0;
  for (int row = 0; row < stored.height; ++row) {
    for (int column = 0; column < stored.width; ++column) {
      Eigen::Index x = transposed ? row : column;
      Eigen::Index y = transposed ? column : row;
      if (from_right) x = image.width - 1 - x;
      if (from_bottom) y = image.height - 1 - y;
      image.pixels.col(y * image.width + x) = stored.pixels.col(next++);
    }
  }
  return image;
}

}  // namespace

Image read_image(const std::filesystem::path& path, const SizeCheck& own_check) {
  try {
    std::ifstream stream = open_input(path);
    const Bytes file(std::istreambuf_iterator<char>(stream), {});
    if (std::cmp_greater(file.size(), std::numeric_limits<int>::max())) {
      throw UserError("is larger than 2 GB, which is the limit for an image");
    }
    const auto check_size = [&](int width, int height) {
      check_claimed_size(file, width, height);
      if (own_check) own_check(width, height);
    };
    if (!is_jpeg(file)) return decode_png(file, check_size);
    return upright(decode_jpeg(file, check_size), exif_orientation(file));
  } catch (const UserError& error) {
    throw UserError("{}: {}", path.string(), error.what());
  }
}

}  // namespace kantor::programs
