// Seeded random files for the readers.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "arrays.hpp"
#include "dice.hpp"
#include "folder.hpp"
#include "io/delimited.hpp"
#include "io/error.hpp"
#include "io/labels.hpp"
#include "io/npy.hpp"
#include "io/pairs.hpp"
#include "support/catch.hpp"
#include "support/fuzz.hpp"

using namespace kantor::programs;

namespace fuzz {
namespace {

struct Sample {
  Matrix values = {};
  Names row_names = {};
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
    if (indexed) names.push_back(dice.pick({"id", "Index", "cell_id", blank_shows ? "" : "ID"}));
    const std::string pattern = dice.pick({"x{}", "{}h", "0610007P1{}Rik"});
    for (int j = 0; j < cols; ++j) names.push_back(fmt::format(fmt::runtime(pattern), j));
    sample.file += style.line(names);
  }
  const std::string prefix = dice.pick({"", "p"});
  for (int i = 0; i < rows; ++i) {
    std::vector<std::string> fields;
    if (indexed)
      fields.push_back(sample.row_names.emplace_back(prefix + std::to_string(dice.below(50))));
    for (int j = 0; j < cols; ++j) {
      sample.values(i, j) = unit * dice.between(-largest, largest);
      fields.push_back(i * cols + j == damaged ? damage : style.number(sample.values(i, j)));
    }
    sample.file += style.line(fields);
    if (dice.one_in(8))
      sample.file += style.line(std::vector<std::string>(
          dice.one_in(2) && (indexed || i + 1 == rows) ? fields.size() : 0));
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

Sample random_matrix_market(Dice& dice) {
  const std::string symmetry = dice.pick({"general", "symmetric", "skew-symmetric"});
  const bool sparse = dice.one_in(2);
  const bool pattern = sparse && symmetry != "skew-symmetric" && dice.one_in(3);
  const int rows = dice.between(2, 5);
  const int cols = symmetry == "general" ? dice.between(1, 5) : rows;
  Sample sample{.values = Matrix::Zero(rows, cols)};
  std::vector<std::string> entries;
  for (int j = 0; j < cols; ++j) {
    for (int i = symmetry == "general" ? 0 : symmetry == "symmetric" ? j : j + 1; i < rows; ++i) {
      if (sparse && !entries.empty() && dice.one_in(2)) continue;
      const double value = pattern ? 1 : dice.between(-40, 40) / 8.0;
      sample.values(i, j) = value;
      if (symmetry != "general") sample.values(j, i) = symmetry == "symmetric" ? value : -value;
      entries.push_back((sparse ? fmt::format("{} {} ", i + 1, j + 1) : "") +
                        (pattern ? "" : fmt::format("{}", value)));
    }
  }
  sample.file =
      fmt::format("%%MatrixMarket matrix {} {} {}\n%\n{} {} {}\n{}\n",
                  sparse ? "coordinate" : "array", pattern ? "pattern" : "real", symmetry, rows,
                  cols, sparse ? std::to_string(entries.size()) : "", fmt::join(entries, "\n"));
  return sample;
}

/// Returns the name that it needs.
std::string pack(Sample& sample, Dice& dice) {
  const bool zipped = sample.file.starts_with("\x93NUMPY") && dice.one_in(2);
  sample.file = zipped ? zip_file({{"arr_0.npy", sample.file}}) : gzip_file(sample.file);
  return zipped ? "x.npz" : "x.gz";
}

/// Nothing if `read` refuses the file.
template <class Read>
auto try_file(const std::string& name, const std::string& content, const Read& read) {
  const Folder folder;
  folder.write(name, content);
  std::ostringstream messages;
  std::optional<decltype(read(Input(), messages))> result;
  try {
    result = read(Input{(folder / name).string()}, messages);
  } catch (const UserError&) {
    result.reset();
  }
  return result;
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
    return npy ? read_npy(stream) : read_delimited(file);
  } catch (const UserError&) {
    return std::nullopt;
  }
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
    ++exact;
    CHECK(same(read->values, sample.values));
    CHECK(read->row_names == sample.row_names);
  }
  CHECK(exact >= fuzz::seeds().size() * 9 / 10);
}

TEST_CASE("a random table with one damaged value is never read as if whole", "[fuzz]") {
  for (const int seed : fuzz::seeds()) {
    fuzz::Dice dice(seed);
    const std::string damage = dice.pick({"NaN", "n/a", "#DIV/0!", "3cm", "1e999", "1.2.3", "5%"});
    const fuzz::Sample sample = fuzz::random_text(dice, damage);
    CAPTURE(seed, sample.file);
    CHECK_FALSE(fuzz::try_reading(sample.file, false));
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

TEST_CASE("a packed file reads back, and after damage is refused or still the same", "[fuzz]") {
  for (const int seed : fuzz::seeds()) {
    fuzz::Dice dice(seed);
    fuzz::Sample sample =
        dice.one_in(2) ? fuzz::random_array(dice) : fuzz::random_matrix_market(dice);
    CAPTURE(seed, sample.file);
    const std::string name = fuzz::pack(sample, dice);
    const auto whole = fuzz::try_file(name, sample.file, read_points);
    CHECK((whole && same(whole->values, sample.values)));
    CHECK_FALSE(
        fuzz::try_file(name, sample.file.substr(0, dice.below(sample.file.size())), read_points));
    sample.file[dice.below(sample.file.size())] ^= static_cast<char>(1 << dice.below(7));
    const auto damaged = fuzz::try_file(name, sample.file, read_points);
    CHECK((!damaged || same(damaged->values, sample.values)));
  }
}

TEST_CASE("random labels read back in the order of their points, or are refused", "[fuzz]") {
  unsigned exact = 0;
  for (const int seed : fuzz::seeds()) {
    fuzz::Dice dice(seed);
    const fuzz::Style style(dice);
    Names classes = dice.one_in(2) ? Names{"-1", "0", "7"} : Names{"bike", "type-2", "True"};
    const bool indexed = dice.one_in(2);
    const bool blanks = style.separator[0] != ' ' && dice.one_in(3);
    const auto count = static_cast<std::size_t>(dice.between(6, 30));
    Names names;
    Names labels;
    std::string text;
    for (std::size_t k = 0; k < count; ++k) {
      names.push_back(fmt::format("cell{}", k));
      labels.push_back(blanks && dice.one_in(3) ? "" : dice.pick(classes));
      text.insert(indexed && dice.one_in(2) ? 0 : text.size(),
                  style.line(indexed ? Names{names[k], labels[k]} : Names{labels[k]}));
    }
    if (const std::string heading = dice.pick({"", "label", "leiden"}); !heading.empty())
      text.insert(0,
                  style.line(indexed ? Names{dice.pick({"id", "cell"}), heading} : Names{heading}));
    if (dice.one_in(2)) classes.clear();
    const auto read = [&](const Input& input, std::ostream& messages) {
      return read_labels(input, {"rows", std::ssize(names), names}, classes, messages);
    };
    CAPTURE(seed, text);
    const auto whole = fuzz::try_file("y.csv", text, read);
    exact += whole ? 1U : 0U;
    CHECK(whole.value_or(labels) == labels);
    CHECK(fuzz::try_file("y.csv", fuzz::mutated(text, dice), read).value_or(labels).size() ==
          count);
  }
  CHECK(exact >= fuzz::seeds().size() * 19 / 20);
}

TEST_CASE("a mutated graph or matrix is refused, or gives a square of lengths", "[fuzz]") {
  unsigned accepted = 0;
  for (const int seed : fuzz::seeds()) {
    fuzz::Dice dice(seed);
    const std::string edges =
        dice.pick({"from,to\nA,B\nB,C\n", "0 1 2.5\n1 2 1\n2 3 1\n3 0 4\n", "0,1\n1,0\n"});
    const std::string text =
        fuzz::mutated(dice.one_in(2) ? edges : fuzz::random_matrix_market(dice).file, dice);
    CAPTURE(seed, text);
    const auto graph = fuzz::try_file("g", text, read_graph);
    if (!graph) continue;
    ++accepted;
    const auto lengths = graph->values.coeffs();
    CHECK((graph->values.rows() == graph->values.cols() && lengths.allFinite() &&
           (lengths > 0).all()));
  }
  CHECK(accepted > 0);
}
