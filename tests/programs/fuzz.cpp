// Seeded random files for the readers.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "arrays.hpp"
#include "dice.hpp"
#include "io/delimited.hpp"
#include "io/error.hpp"
#include "io/npy.hpp"
#include "support/catch.hpp"
#include "support/fuzz.hpp"

using namespace kantor::programs;

namespace fuzz {
namespace {

struct Sample {
  Matrix values = {};
  std::string file = {};
};

/// One way of saving a table as text.
struct Style {
  explicit Style(Dice& dice)
      : separator(dice.pick({",", ", ", ";", "\t", "|", " ", "   "})),
        line_end(dice.pick({"\n", "\r\n", "\r"})),
        format(dice.pick({"{}", "{:.3f}", "{:.6e}", "{:+}", "{:.8E}"})),
        quote(dice.one_in(3) ? "\"" : ""),
        decimal_comma(dice.one_in(3) && (separator[0] != ',' || !quote.empty())) {}

  [[nodiscard]] std::string number(double value) const {
    std::string text = fmt::format(fmt::runtime(format), value);
    if (decimal_comma) std::replace(text.begin(), text.end(), '.', ',');
    return text;
  }

  [[nodiscard]] std::string line(std::vector<std::string> fields) const {
    for (std::string& field : fields) field = fmt::format("{0}{1}{0}", quote, field);
    return fmt::format("{}{}", fmt::join(fields, separator), line_end);
  }

  std::string separator;
  std::string line_end;
  std::string format;
  std::string quote;
  bool decimal_comma;
};

/// With `damage`, if there is any, in the place of one value.
Sample random_text(Dice& dice, const std::string& damage = "") {
  const Style style(dice);
  const int rows = dice.between(1, 6);
  const int cols = dice.between(1, 5);
  const int damaged = damage.empty() ? -1 : dice.between(0, rows * cols - 1);
  const double unit = dice.one_in(3) ? 1 : 0.125;
  const int largest = dice.one_in(2) ? 9 : 20000;
  const bool indexed = dice.one_in(3);
  // Unquoted, one column of decimal commas is also two columns of integers. A header tells.
  const bool headed = indexed || dice.one_in(2) || (style.decimal_comma && cols == 1);

  Sample sample{.values = Matrix(rows, cols), .file = dice.pick({"", "\xEF\xBB\xBF"})};
  if (dice.one_in(3)) {
    sample.file += dice.pick({"Survey", "Survey of 2024", "# saved today", "Points, as measured"});
    sample.file += style.line_end;
  }
  if (headed) {
    std::vector<std::string> names;
    const bool blank_shows = style.separator[0] != ' ';
    if (indexed) names.push_back(dice.pick({"id", "Index", blank_shows ? "" : "ID"}));
    for (int j = 0; j < cols; ++j) names.push_back(fmt::format("x{}", j));
    sample.file += style.line(names);
  }
  const std::string prefix = dice.pick({"", "p"});
  for (int i = 0; i < rows; ++i) {
    std::vector<std::string> fields;
    if (indexed) fields.push_back(prefix + std::to_string(dice.below(50)));
    for (int j = 0; j < cols; ++j) {
      sample.values(i, j) = unit * dice.between(-largest, largest);
      fields.push_back(i * cols + j == damaged ? damage : style.number(sample.values(i, j)));
    }
    sample.file += style.line(fields);
    if (dice.one_in(8))
      sample.file += style.line(std::vector<std::string>(dice.one_in(2) ? fields.size() : 0));
  }
  if (dice.one_in(4)) sample.file.resize(sample.file.size() - style.line_end.size());
  return sample;
}

template <class T>
std::string element(int value) {
  return bytes_of<T>({static_cast<T>(value)});
}

Sample random_array(Dice& dice) {
  struct Type {
    const char* code;
    std::string (*bytes)(int);
  };
  constexpr std::array<Type, 11> types = {{{"i1", element<std::int8_t>},
                                           {"i2", element<std::int16_t>},
                                           {"i4", element<std::int32_t>},
                                           {"i8", element<std::int64_t>},
                                           {"u1", element<std::uint8_t>},
                                           {"u2", element<std::uint16_t>},
                                           {"u4", element<std::uint32_t>},
                                           {"u8", element<std::uint64_t>},
                                           {"f2", element<Eigen::half>},
                                           {"f4", element<float>},
                                           {"f8", element<double>}}};
  const Type type = types[dice.below(types.size())];
  const bool big = dice.one_in(2);
  const bool fortran = dice.one_in(2);
  const std::array shape = {dice.between(1, 4), dice.between(1, 3), dice.between(1, 3)};

  Sample sample{.values = Matrix(shape[0], shape[1] * shape[2])};
  std::string data;
  for (int k = 0; k < sample.values.size(); ++k) {
    const int value = dice.between(type.code[0] == 'u' ? 0 : -100, 100);
    const int run = k / shape[0];
    (fortran ? sample.values(k % shape[0], run % shape[1] * shape[2] + run / shape[1])
             : sample.values.data()[k]) = value;
    std::string bytes = type.bytes(value);
    if (big) std::reverse(bytes.begin(), bytes.end());
    data += bytes;
  }
  std::array entries = {fmt::format("'descr': '{}{}'", big ? '>' : '<', type.code),
                        fmt::format("'fortran_order': {}", fortran ? "True" : "False"),
                        fmt::format("'shape': ({})", fmt::join(shape, ", "))};
  std::swap(entries[0], entries[dice.below(3)]);
  std::swap(entries[1], entries[dice.below(3)]);
  const std::string header =
      fmt::format("{{{}{}}}", fmt::join(entries, ", "), dice.pick({"", ", "}));
  sample.file = npy_with_header(header, data, static_cast<char>(dice.between(1, 3)));
  return sample;
}

std::string mutated(std::string file, Dice& dice) {
  for (int edits = dice.between(1, 4); edits > 0; --edits) {
    const std::size_t place = dice.below(file.size() + 1);
    const std::string piece =
        dice.one_in(3)
            ? std::string(1, static_cast<char>(dice.below(256)))
            : dice.pick(
                  {"",  ",", ";", " ", "\t", "\n", "\r",   "\"",  "'",   "#",
                   "(", ")", "-", ".", "0",  "9",  "e999", "nan", "inf", "99999999999999999999"});
    // An edit that keeps the length of a NumPy header gets further into it.
    file.replace(place, dice.one_in(2) ? piece.size() : dice.below(4), piece);
  }
  return file;
}

/// Nothing if the file is refused. Any other exception fails the test.
std::optional<Table> try_reading(const std::string& file, bool npy) {
  try {
    std::istringstream stream(file);
    return npy ? read_npy_table(stream) : read_delimited(file);
  } catch (const UserError&) {
    return std::nullopt;
  }
}

/// Whether one column was read as two, with a note that says so. Its decimal commas may look like
/// separators, and under a title with a comma, its index like data with no unit.
bool is_noted_split(const Table& table, const Sample& sample) {
  const auto tells = [](const std::string& note) {
    return note.find("headings for only 1 of 2") != std::string::npos;
  };
  return sample.values.cols() == 1 && std::any_of(table.notes.begin(), table.notes.end(), tells);
}

}  // namespace
}  // namespace fuzz

TEST_CASE("a random table in any style reads back, or its ambiguity is named", "[fuzz]") {
  unsigned exact = 0;
  for (const int seed : fuzz::seeds()) {
    fuzz::Dice dice(seed);
    const fuzz::Sample sample = fuzz::random_text(dice);
    CAPTURE(seed, sample.file);
    const auto read = fuzz::try_reading(sample.file, false);
    if (!read) continue;
    if (same(read->values, sample.values)) {
      ++exact;
    } else {
      CHECK(fuzz::is_noted_split(*read, sample));
    }
  }
  CHECK(exact >= fuzz::seeds().size() * 9 / 10);
}

TEST_CASE("a random table with one damaged value is never read as if whole", "[fuzz]") {
  for (const int seed : fuzz::seeds()) {
    fuzz::Dice dice(seed);
    const std::string damage = dice.pick({"NaN", "n/a", "#DIV/0!", "3cm", "1e999", "1.2.3", "5%"});
    const fuzz::Sample sample = fuzz::random_text(dice, damage);
    CAPTURE(seed, sample.file);
    const auto read = fuzz::try_reading(sample.file, false);
    CHECK((!read || fuzz::is_noted_split(*read, sample)));
  }
}

TEST_CASE("a random NumPy array reads back, and is refused if cut short", "[fuzz]") {
  for (const int seed : fuzz::seeds()) {
    fuzz::Dice dice(seed);
    const fuzz::Sample sample = fuzz::random_array(dice);
    CAPTURE(seed);
    const auto read = fuzz::try_reading(sample.file, true);
    CHECK((read && same(read->values, sample.values)));
    CHECK_FALSE(fuzz::try_reading(sample.file.substr(0, dice.below(sample.file.size())), true));
  }
}

TEST_CASE("a mutated file is refused, or gives numbers that it has room for", "[fuzz]") {
  const bool npy = GENERATE(false, true);
  for (const int seed : fuzz::seeds()) {
    fuzz::Dice dice(seed);
    const std::string file =
        fuzz::mutated((npy ? fuzz::random_array(dice) : fuzz::random_text(dice)).file, dice);
    CAPTURE(npy, seed);
    const auto read = fuzz::try_reading(file, npy);
    if (!read) continue;
    CHECK(read->values.size() > 0);
    CHECK(read->values.size() <= std::ssize(file));
    CHECK_FALSE(read->values.hasNaN());
  }
}
