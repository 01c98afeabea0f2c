#pragma once

#include <fmt/format.h>
#include <zlib.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "io/table.hpp"

namespace kantor::programs {

/// Eigen's `==` assumes equal shapes.
inline bool same(const Matrix& x, const Matrix& y) {
  return x.rows() == y.rows() && x.cols() == y.cols() && x == y;
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// A NumPy file, put together without the code under test.
inline std::string npy_with_header(const std::string& header, const std::string& data,
                                   char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size() + 1);
  length[1] = static_cast<char>((header.size() + 1) >> 8);
  return std::string("\x93NUMPY") + version + '\0' + length + header + '\n' + data;
}

/// With the header that NumPy writes.
inline std::string npy_file(const std::string& type, const std::string& shape,
                            const std::string& data, bool fortran_order = false, char version = 1,
                            std::size_t header_length = 118) {
  std::string header = "{'descr': '" + type +
                       "', 'fortran_order': " + (fortran_order ? "True" : "False") +
                       ", 'shape': " + shape + ", }";
  header.resize(header_length - 1, ' ');
  return npy_with_header(header, data, version);
}

inline std::string gzip_file(std::string content) {
  constexpr int with_gzip_header = 15 + 16;
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, with_gzip_header, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, content.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(content.data());
  stream.avail_in = static_cast<uInt>(content.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

/// A zip archive of names and contents, deflated as by `numpy.savez_compressed`.
inline std::string zip_file(const std::vector<std::pair<std::string, std::string>>& entries) {
  const auto u16 = [](std::size_t x) {
    return bytes_of<std::uint16_t>({static_cast<std::uint16_t>(x)});
  };
  const auto u32 = [](std::size_t x) {
    return bytes_of<std::uint32_t>({static_cast<std::uint32_t>(x)});
  };
  std::string file;
  std::string directory;
  for (const auto& [name, content] : entries) {
    const std::string gzip = gzip_file(content);
    const std::string data = gzip.substr(10, gzip.size() - 18);
    const std::string checksum = gzip.substr(gzip.size() - 8, 4);
    const std::string facts =
        fmt::format("{}{}{}{}{}{}{}{}", u32(20), u16(Z_DEFLATED), u32(0), checksum,
                    u32(data.size()), u32(content.size()), u16(name.size()), u16(0));
    directory += fmt::format("PK\1\2{}{}{}{}{}", u16(20), facts, std::string(10, '\0'),
                             u32(file.size()), name);
    file += fmt::format("PK\3\4{}{}{}", facts, name, data);
  }
  return file + directory + "PK\5\6" + u32(0) + u16(entries.size()) + u16(entries.size()) +
         u32(directory.size()) + u32(file.size()) + u16(0);
}

}  // namespace kantor::programs
