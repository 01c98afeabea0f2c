#include "io/pairs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "io/cells.hpp"
#include "io/contents.hpp"
#include "io/error.hpp"
#include "io/fields.hpp"
#include "io/matrix_market.hpp"
#include "io/text.hpp"

namespace kantor::programs {
namespace {

/// An edge of a graph, or an entry of a plan.
struct Pair {
  std::size_t line = 0;
  std::string from, to;
  std::optional<double> value = {};
};

/// Lines of two names, and perhaps a number each.
class PairList {
 public:
  PairList(std::string_view text, Format format);

  /// Of the last line, without an index.
  [[nodiscard]] std::size_t width() const { return rows_.back().fields.size(); }
  /// With any header.
  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  /// Whether a header such as "source,target" shows that it is such a list.
  [[nodiscard]] bool names_its_ends() const;

  /// @throws UserError for a line that is no pair, or that may be a header.
  [[nodiscard]] std::vector<Pair> pairs() const;

 private:
  void choose_columns();
  [[nodiscard]] bool has_header() const;

  Format format_;
  std::vector<Record> rows_;
};

/// NetworkX ends a line with the edge's attributes: "{}", or "{'weight': 4}".
Record split_pair(Line line, char separator) {
  const std::size_t brace = line.text.ends_with('}') ? line.text.find('{') : std::string::npos;
  Record record = split({line.number, line.text.substr(0, brace)}, separator);
  constexpr std::string_view key = "'weight': ";
  if (const std::size_t place = line.text.find(key, brace); place != std::string::npos) {
    const std::string_view rest = line.text.substr(place + key.size());
    record.fields.emplace_back(rest.substr(0, rest.find_first_of(",}")));
  }
  record.line = line;
  return record;
}

PairList::PairList(std::string_view text, Format format) : format_(std::move(format)) {
  const Lines lines = lines_of(text);
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    rows_.clear();
    for (const Line& line : lines.content) rows_.push_back(split_pair(line, separator));
    std::erase_if(rows_, [](const Record& record) { return record.fields.empty(); });
    if (rows_.empty()) throw UserError("is empty");
    if (separator == format_.decimal || rows_.back().slots < 2) continue;
    for (const Line& comment : lines.comments) {
      const Record record = split(comment, separator);
      if (record.slots == rows_.back().slots && is_missing(record[0]))
        throw UserError("line {} starts with the failed cell {}", comment.number,
                        excerpt(record[0]));
    }
    break;
  }
  const auto is_title = [](const Record& r) { return r.fields.size() == 1 && !parse_number(r[0]); };
  rows_.erase(rows_.begin(), std::find_if_not(rows_.begin(), rows_.end() - 1, is_title));
  choose_columns();
}

void PairList::choose_columns() {
  const std::size_t width = rows_.back().fields.size();
  Fields& top = rows_[0].fields;
  // R has no heading above its row names, and pandas a blank one.
  if (top.size() + 1 == width && (names_its_ends() || rows_[0].line.text.starts_with('"')))
    top.insert(top.begin(), "");
  const bool indexed =
      width > 2 && (top[0].empty() || (is_index_heading(top[0]) && !is_index_heading(top[1])));
  if (indexed && !format_.header) format_.header = true;
  std::vector<std::size_t> columns;
  if (!format_.columns.empty()) {
    columns = chosen_columns(format_, are_words(top) ? top : Fields(), width);
  } else if (format_.row_names.value_or(indexed)) {
    for (std::size_t k = 1; k < width; ++k) columns.push_back(k);
  }
  if (columns.empty()) return;
  for (Record& record : rows_) {
    Fields chosen;
    for (const std::size_t k : columns) chosen.push_back(record[k]);
    record.fields = std::move(chosen);
  }
}

bool PairList::names_its_ends() const {
  const auto is_end = [](const std::string& heading) {
    return is_one_of(lower_case(heading), {"source", "target", "from", "to", "src", "dst"});
  };
  return is_end(rows_[0][0]) && is_end(rows_[0][1]);
}

bool PairList::has_header() const {
  if (format_.header) return *format_.header;
  const Record& top = rows_[0];
  const Record& last = rows_.back();
  const auto word_above_number = [&](std::size_t k) {
    return !top[k].empty() && !resembles_value(top[k]) && parse_number(last[k]);
  };
  const bool recurs = std::any_of(rows_.begin() + 1, rows_.end(), [&](const Record& row) {
    return is_one_of(row[0], {top[0], top[1]}) || is_one_of(row[1], {top[0], top[1]});
  });
  const bool words = !resembles_value(last[0]) && !resembles_value(last[1]);
  const bool counts = top[0] == "0" && count_up(top.fields);  // As pandas heads unnamed columns.
  if (names_its_ends() || word_above_number(2) ||
      (!recurs && ((word_above_number(0) && word_above_number(1)) || (counts && words)))) {
    return true;
  }
  if (size() > 1 && (width() == 2 ? !recurs && words : counts && !parse_integer(last[2]))) {
    throw UserError("line {}, {}, may be a header or an edge; add {} or {}", top.line.number,
                    excerpt(top.line.text), format_.flag("header"), format_.flag("no-header"));
  }
  return false;
}

std::vector<Pair> PairList::pairs() const {
  const auto rows = std::span(rows_).subspan(has_header() ? 1 : 0);
  if (rows.empty()) throw UserError("lists no pairs below its header");
  const bool valued =
      std::ranges::any_of(rows, [](const Record& row) { return row.fields.size() > 2; });
  std::vector<Pair> pairs;
  for (const Record& row : rows) {
    const auto number = parse_number(row[2], format_.decimal);
    const bool fit = number && number->mark != Mark::doubtful_comma && number->value >= 0 &&
                     std::isfinite(number->value);
    if (row.fields.size() > 3 || row[0].empty() || row[1].empty() || fit != valued) {
      throw UserError("line {} is {}, but must be two names{}{}", row.line.number,
                      excerpt(row.line.text), valued ? " and a number of 0 or more" : "",
                      row.fields.size() > 2
                          ? "; choose the columns with " + format_.option("columns", "A,B")
                          : "");
    }
    pairs.push_back({row.line.number, row[0], row[1],
                     valued ? std::optional(number.value().value) : std::nullopt});
  }
  return pairs;
}

using Eigen::Index;

class Positions {
 public:
  explicit Positions(const Names& names) {
    for (const std::string& name : names) of_.emplace(name, of_.size());
  }
  /// -1 for none.
  [[nodiscard]] Index operator()(const std::string& name) const {
    const auto found = of_.find(name);
    return found == of_.end() ? -1 : found->second;
  }

 private:
  std::unordered_map<std::string, Index> of_;
};

/// As a `Table`, without its zeros.
struct SparseTable {
  SparseMatrix values = {};
  Names row_names = {};
  Names column_names = {};
  Names remarks = {};
};

SparseTable without_zeros(Table table) {
  return {table.values.sparseView(), std::move(table.row_names), std::move(table.column_names),
          std::move(table.remarks)};
}

using Entries = std::vector<Eigen::Triplet<double>>;

void add_entry(Entries& entries, Index i, Index j, double value) {
  entries.emplace_back(static_cast<int>(i), static_cast<int>(j), value);
}

/// Entries in one place add up.
SparseMatrix matrix_of(Index rows, Index columns, const Entries& entries) {
  SparseMatrix matrix(rows, columns);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

SparseTable adjacency_of(std::vector<Pair> edges) {
  Names nodes;
  std::unordered_set<std::string> seen;
  for (Pair& edge : edges) {
    for (std::string* end : {&edge.from, &edge.to}) {
      // savetxt writes node 7 as 7.000000000000000000e+00.
      const auto number = parse_number(*end);
      const auto whole = number ? exact_integer(number->value) : std::nullopt;
      if (whole && end->find_first_of(".+") != end->npos) *end = std::to_string(*whole);
      if (seen.insert(*end).second) nodes.push_back(*end);
    }
  }
  if (are_integers(nodes)) std::ranges::stable_sort(nodes, {}, parse_integer);
  const auto n = static_cast<Index>(nodes.size());
  const Positions position(nodes);
  std::map<std::pair<Index, Index>, double> lengths;
  Entries entries;
  for (const Pair& edge : edges) {
    const Index i = position(edge.from);
    const Index j = position(edge.to);
    const double length = edge.value.value_or(1);
    const auto [known, is_new] = lengths.emplace(std::minmax(i, j), length);
    if (length == 0 || known->second != length) {
      throw UserError("line {} gives the edge from {} to {} {}", edge.line, excerpt(edge.from),
                      excerpt(edge.to), length == 0 ? "a length of 0" : "a second length");
    }
    if (is_new) add_entry(entries, i, j, length);
    if (is_new && i != j) add_entry(entries, j, i, length);
  }
  return {.values = matrix_of(n, n, entries),
          .row_names = std::move(nodes),
          .remarks = {"a list of edges"}};
}

/// Whether a table of up to three columns is a matrix rather than a few edges, which have no length
/// 0.
bool is_small_matrix(const Table& table) {
  const Matrix& values = table.values;
  return values.rows() == 3 && values.cols() == 3 &&
         ((values.col(2).array() == 0).any() ||
          (are_words(table.row_names) && table.row_names == table.column_names));
}

SparseTable graph_in_text(const std::string& text, Format format) {
  format.fits = std::equal_to<Index>();
  const PairList list(text, format);
  if (list.width() > 3 && !list.names_its_ends())
    return without_zeros(table_in({.text = text}, format));
  if (list.width() == 3 && list.size() <= 4) {
    try {
      if (Table table = table_in({.text = text}, format); is_small_matrix(table))
        return without_zeros(std::move(table));
    } catch (const UserError&) {  // NOLINT(bugprone-empty-catch): as a list it may be sound.
    }
  }
  return adjacency_of(list.pairs());
}

SparseTable graph_in_matrix_market(std::string_view text, const Format& format) {
  SparseTable table{.values = read_sparse_matrix_market(text), .remarks = {"Matrix Market"}};
  if (format.transpose) {
    table.values = SparseMatrix(table.values.transpose());
    table.remarks.emplace_back("transposed");
  }
  return table;
}

SparseTable graph_in(Contents contents, const Format& format) {
  if (contents.is_delimited()) return graph_in_text(contents.text, format);
  const bool may_list = !!contents.array;
  if (!may_list && format.columns.empty()) return graph_in_matrix_market(contents.text, format);
  Table table = table_in(std::move(contents), format);
  if (!may_list || table.values.cols() < 2 || table.values.cols() > 3 || is_small_matrix(table))
    return without_zeros(std::move(table));
  std::string lines;
  for (const auto row : table.values.rowwise())
    lines += fmt::format("{}\n", fmt::join(row.data(), row.data() + row.size(), " "));
  return adjacency_of(PairList(lines, {.role = format.role, .header = false}).pairs());
}

void check_lengths(const SparseMatrix& lengths) {
  const auto entries = lengths.coeffs();
  if (lengths.rows() == lengths.cols() && entries.allFinite() && (entries >= 0).all()) return;
  // A matrix that lacks an entry has a 0.
  Eigen::ArrayXd values = Eigen::ArrayXd::Zero(std::min(entries.size() + 1, lengths.size()));
  values.head(entries.size()) = entries;
  throw UserError(
      "is {} x {}, from {} to {}, but a graph is a list of edges, or a square matrix of finite "
      "lengths with 0 for no edge",
      lengths.rows(), lengths.cols(), values.minCoeff(), values.maxCoeff());
}

/// An edge counts once, whether it is given in one direction or in both.
Index count_edges(const SparseMatrix& lengths) {
  const SparseMatrix joined = lengths + SparseMatrix(lengths.transpose());
  return (joined.nonZeros() + (lengths.diagonal().array() > 0).count()) / 2;
}

/// Column k of the result is column `order[k]`.
SparseMatrix with_columns_in(const std::vector<Index>& order, const SparseMatrix& matrix) {
  Entries entries;
  for (Index k = 0; const Index column : order) {
    for (SparseMatrix::InnerIterator entry(matrix, column); entry; ++entry)
      add_entry(entries, entry.row(), k, entry.value());
    ++k;
  }
  return matrix_of(matrix.rows(), matrix.cols(), entries);
}

/// As `--plan` calls them.
Positions positions_in(const Axis& axis, const Axis& other) {
  Names names = names_in_plan(axis, other);
  while (std::ssize(names) < axis.size) names.push_back(std::to_string(names.size()));
  return Positions(names);
}

SparseMatrix plan_of(const std::vector<Pair>& pairs, const Axis& sources, const Axis& targets) {
  Entries entries;
  const Positions source_of = positions_in(sources, targets);
  const Positions target_of = positions_in(targets, sources);
  for (const Pair& pair : pairs) {
    const Index i = source_of(pair.from);
    const Index j = target_of(pair.to);
    if (const Axis& axis = i < 0 ? sources : targets; i < 0 || j < 0) {
      throw UserError("line {}: {} is none of the {} {}, which {}", pair.line,
                      excerpt(i < 0 ? pair.from : pair.to), axis.size, axis.description,
                      names_in_plan(axis, i < 0 ? targets : sources).empty() ? "count from 0"
                                                                             : "go by their names");
    }
    add_entry(entries, i, j, pair.value.value_or(1 / static_cast<double>(pairs.size())));
  }
  return matrix_of(sources.size, targets.size, entries);
}

/// Checks the masses of a plan, and says what they are.
void report_masses(const Input& input, const Eigen::Ref<const Eigen::ArrayXd>& masses,
                   const Names& remarks, std::ostream& messages) {
  if (!masses.allFinite() || (masses < 0).any())
    throw UserError("masses must be finite and not negative");
  say_read(messages, input.path,
           fmt::format("a plan of {} with a mass of {:.7g}", counted((masses > 0).count(), "pair"),
                       masses.sum()),
           remarks);
}

}  // namespace

GraphFile read_graph(const Input& input, std::ostream& messages) {
  return naming_file(input.path, [&] {
    const SparseTable table = graph_in(read_contents(input.path), input.format);
    const SparseMatrix& lengths = table.values;
    check_lengths(lengths);
    say_read(messages, input.path,
             counted(lengths.rows(), "node") + " and " + counted(count_edges(lengths), "edge"),
             table.remarks);
    const bool listed = table.column_names.empty();
    Axis nodes("nodes of " + input.path, lengths.rows(),
               table.row_names.empty() ? table.column_names : table.row_names);
    if (listed) nodes.shown = nodes.names;  // An edge list may count from 1.
    const auto order =
        match_names(table.column_names, nodes, Unrelated::pair_in_order, input.format);
    return GraphFile{order.empty() ? lengths : with_columns_in(order, lengths), std::move(nodes)};
  });
}

PlanFile read_plan(const Input& input, const Axis& sources, const Axis& targets,
                   std::ostream& messages) {
  using Read = std::variant<Sheet, SparseMatrix>;
  Read read = naming_file(input.path, [&]() -> Read {
    Contents contents = read_contents(input.path);
    if (contents.is_delimited()) {
      if (const PairList list(contents.text, input.format); list.names_its_ends()) {
        SparseMatrix masses = plan_of(list.pairs(), sources, targets);
        report_masses(input, masses.coeffs(), {}, messages);
        return masses;
      }
    }
    Format format = input.format;
    format.fits = [&](Index rows, Index columns) {
      return rows == sources.size && columns == targets.size;
    };
    Table table = table_in(std::move(contents), format);
    Matrix& masses = table.values;
    report_masses(input, Eigen::ArrayXd::Map(masses.data(), masses.size()), table.remarks,
                  messages);
    Axis rows("", masses.rows(), table.row_names);
    Axis columns("", masses.cols(), table.column_names);
    return Sheet{input.path, std::move(masses), std::move(rows), std::move(columns)};
  });
  if (const auto* const listed = std::get_if<SparseMatrix>(&read)) return *listed;
  return arranged(std::get<Sheet>(std::move(read)), sources, targets, input.format);
}

}  // namespace kantor::programs
