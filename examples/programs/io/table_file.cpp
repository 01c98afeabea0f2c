#include "io/table_file.hpp"

#include <fmt/ranges.h>

#include <ostream>

#include "io/npy.hpp"
#include "io/text.hpp"

namespace kantor::programs {

void write_table(std::ostream& stream, const std::filesystem::path& name, const Matrix& values) {
  if (has_extension(name, ".npy")) {
    write_npy_header(stream, values.rows(), values.cols());
    stream.write(reinterpret_cast<const char*>(values.data()),
                 values.size() * static_cast<std::streamsize>(sizeof(double)));
    return;
  }
  for (const auto row : values.rowwise()) {
    stream << fmt::format("{}\n", fmt::join(row.data(), row.data() + row.size(), ","));
  }
}

void write_table(std::ostream& stream, const std::filesystem::path& name, const Integers& values) {
  if (has_extension(name, ".npy")) return write_npy(stream, values);
  for (const std::int64_t value : values) stream << value << '\n';
}

}  // namespace kantor::programs
