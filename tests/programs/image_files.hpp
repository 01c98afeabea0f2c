#pragma once

#include <tiffio.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

// libjpeg's header needs FILE.
#include <jpeglib.h>

#include "folder.hpp"

// Image files, put together without the code under test.
namespace kantor::programs {

/// The samples of the pixel in column x and row y.
using Painter = std::function<std::vector<int>(int x, int y)>;

enum class PngKind : char { grey = 0, rgb = 2, indexed = 3, grey_alpha = 4, rgba = 6 };

inline std::string big_endian(std::uint64_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

inline std::string png_chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  const uLong check = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return big_endian(data.size(), 4) + body + big_endian(check, 4);
}

inline std::string deflated(const std::string& data) {
  uLongf size = compressBound(data.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size,
               reinterpret_cast<const Bytef*>(data.data()), data.size()) != Z_OK) {
    throw std::runtime_error("cannot compress");
  }
  return packed.substr(0, size);
}

/// With `depth` bits a sample, 8 or 16, and further `chunks` before the pixels.
inline std::string png_file(int width, int height, PngKind kind, const Painter& paint,
                            int depth = 8, const std::string& chunks = "") {
  std::string rows;
  for (int y = 0; y < height; ++y) {
    rows += '\0';  // No filter.
    for (int x = 0; x < width; ++x) {
      for (const int sample : paint(x, y)) {
        rows += big_endian(static_cast<unsigned>(sample), depth / 8);
      }
    }
  }
  const std::string header =
      big_endian(static_cast<unsigned>(width), 4) + big_endian(static_cast<unsigned>(height), 4) +
      std::string{static_cast<char>(depth), static_cast<char>(kind), 0, 0, 0};
  return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", header) + chunks +
         png_chunk("IDAT", deflated(rows)) + png_chunk("IEND", "");
}

/// A TIFF header, then a directory of one entry: tag 0x112, which holds one short.
inline std::string exif_data(int orientation) {
  return "MM" + big_endian(42, 2) + big_endian(8, 4) + big_endian(1, 2) + big_endian(0x112, 2) +
         big_endian(3, 2) + big_endian(1, 4) + big_endian(static_cast<unsigned>(orientation), 2) +
         big_endian(0, 6);
}

/// A marker and its data, which may be inserted after a JPEG's first two bytes.
inline std::string jpeg_segment(int marker, const std::string& data) {
  return "\xFF" + big_endian(static_cast<unsigned>(marker), 1) + big_endian(data.size() + 2, 2) +
         data;
}

inline std::string jpeg_exif(int orientation) {
  return jpeg_segment(JPEG_APP0 + 1, "Exif" + big_endian(0, 2) + exif_data(orientation));
}

/// In grey, RGB or inverted CMYK, by the number of samples. Uniform 8 x 8 blocks of grey or CMYK
/// survive exactly.
inline std::string jpeg_file(int width, int height, const Painter& paint,
                             const std::string& segments = "", bool progressive = false) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct encoder{};
  encoder.err = jpeg_std_error(&errors);
  jpeg_create_compress(&encoder);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&encoder, &bytes, &size);
  const auto channels = static_cast<int>(paint(0, 0).size());
  encoder.image_width = static_cast<JDIMENSION>(width);
  encoder.image_height = static_cast<JDIMENSION>(height);
  encoder.input_components = channels;
  encoder.in_color_space = channels == 1 ? JCS_GRAYSCALE : (channels == 3 ? JCS_RGB : JCS_CMYK);
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, 100, TRUE);
  if (progressive) jpeg_simple_progression(&encoder);
  jpeg_start_compress(&encoder, TRUE);
  for (int y = 0; y < height; ++y) {
    std::vector<JSAMPLE> row;
    for (int x = 0; x < width; ++x) {
      for (const int sample : paint(x, y)) row.push_back(static_cast<JSAMPLE>(sample));
    }
    JSAMPROW samples = row.data();
    jpeg_write_scanlines(&encoder, &samples, 1);
  }
  jpeg_finish_compress(&encoder);
  jpeg_destroy_compress(&encoder);
  std::string file(bytes, bytes + size);
  std::free(bytes);
  return file.insert(2, segments);
}

struct TiffPage {
  int width = 0;
  int height = 0;
  Painter paint = {};
  /// A multiple of 8.
  int bits = 8;
  int model = PHOTOMETRIC_MINISBLACK;
  int compression = COMPRESSION_NONE;
  /// In tiles of 16 x 16, or else in strips of 16 rows.
  bool tiled = false;
  bool planar = false;
  /// Further tags that hold one integer.
  std::map<ttag_t, int> tags = {};
  /// Sets any others.
  std::function<void(TIFF*)> finish = [](TIFF*) {};
};

inline void write_tiff_pixels(TIFF* tiff, const TiffPage& page, int samples) {
  constexpr int side = 16;
  const int planes = page.planar ? samples : 1;
  const int columns = page.tiled ? side : page.width;
  for (const ttag_t tag : page.tiled ? std::vector<ttag_t>{TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH}
                                     : std::vector<ttag_t>{TIFFTAG_ROWSPERSTRIP})
    TIFFSetField(tiff, tag, side);
  const auto block_at = [&](int plane, int left, int top) {
    std::string block;
    const int rows = page.tiled ? side : std::min(side, page.height - top);
    for (int k = 0; k < rows * columns; ++k) {
      const std::vector<int> pixel = page.paint(left + k % columns, top + k / columns);
      for (int c = plane; c < samples; c += planes) {
        std::string bytes =
            big_endian(static_cast<unsigned>(pixel[static_cast<unsigned>(c)]), page.bits / 8);
        if constexpr (std::endian::native == std::endian::little) std::ranges::reverse(bytes);
        block += bytes;
      }
    }
    return block;
  };
  std::uint32_t number = 0;
  for (int plane = 0; plane < planes; ++plane) {
    for (int top = 0; top < page.height; top += side) {
      for (int left = 0; left < page.width; left += columns) {
        std::string block = block_at(plane, left, top);
        (page.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, number++, block.data(),
                                                                    std::ssize(block));
      }
    }
  }
}

/// `mode` is "wl" for little-endian, "wb" for big-endian or "w8" for BigTIFF.
inline std::string tiff_file(const std::vector<TiffPage>& pages, const char* mode = "wl") {
  const Folder folder;
  TIFF* const tiff = TIFFOpen((folder / "file").c_str(), mode);
  for (const TiffPage& page : pages) {
    const auto samples = static_cast<int>(page.paint(0, 0).size());
    std::map<ttag_t, int> tags = page.tags;
    tags.insert(
        {{TIFFTAG_IMAGEWIDTH, page.width},
         {TIFFTAG_IMAGELENGTH, page.height},
         {TIFFTAG_BITSPERSAMPLE, page.bits},
         {TIFFTAG_SAMPLESPERPIXEL, samples},
         {TIFFTAG_PHOTOMETRIC, page.model},
         {TIFFTAG_COMPRESSION, page.compression},
         {TIFFTAG_PLANARCONFIG, page.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG}});
    for (const auto& [tag, value] : tags) TIFFSetField(tiff, tag, value);
    page.finish(tiff);
    write_tiff_pixels(tiff, page, samples);
    TIFFWriteDirectory(tiff);
  }
  TIFFClose(tiff);
  return folder.read("file");
}

}  // namespace kantor::programs
