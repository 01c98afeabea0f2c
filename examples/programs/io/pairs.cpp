#include "io/pairs.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "io/cells.hpp"
#include "io/error.hpp"
#include "io/fields.hpp"
#include "io/room.hpp"
#include "io/text.hpp"

namespace kantor::programs {
namespace {

using Eigen::Index;

struct Pair {
  std::size_t line = 0;
  std::string from, to;
  double value = 1;
};

struct PairList {
  std::optional<Record> header = {};
  /// Without a data frame's index, and with only the chosen columns.
  std::vector<Record> rows = {};
};

bool names_two_ends(const Record& record) {
  const auto is_end = [](const std::string& heading) {
    const std::string text = lower_case(heading);
    return is_one_of(text,
                     {"source", "target", "from", "to", "src", "dst", "u", "v", "node1", "node2"});
  };
  return is_end(record[0]) && is_end(record[1]);
}

/// The lines of text, split at the first separator that parts the last one, below any title.
PairList split_pairs(std::string_view text, const Format& format) {
  const Lines lines = lines_of(text);
  PairList list;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    list.rows.clear();
    for (const Line& line : lines.content) list.rows.push_back(split(line, separator));
    std::erase_if(list.rows, [](const Record& record) { return record.fields.empty(); });
    if (list.rows.empty()) throw UserError("is empty");
    if (separator != format.decimal && list.rows.back().fields.size() > 1) break;
  }
  const std::size_t width = list.rows.back().fields.size();
  list.rows.erase(list.rows.begin(), std::ranges::find_if(list.rows, [&](const Record& record) {
                    return record.fields.size() > 1 || width == 1 || parse_number(record[0]);
                  }));
  const Record top = list.rows[0];
  std::vector<std::size_t> columns;
  if (!format.columns.empty()) {
    columns = chosen_columns(format, top.fields, width);
  } else if (format.row_names.value_or(top[0].empty())) {
    for (std::size_t k = 1; k < width; ++k) columns.push_back(k);
  }
  for (Record& record : list.rows) {
    if (columns.empty()) break;
    Fields chosen;
    for (const std::size_t k : columns) chosen.push_back(record[k]);
    record.fields = std::move(chosen);
  }
  return list;
}

void take_header(PairList& list, const Format& format) {
  const Record& top = list.rows[0];
  const Record& last = list.rows.back();
  const auto words_above_numbers = [&](std::size_t k) {
    return !resembles_value(top[k]) && parse_number(last[k]);
  };
  const auto uses = std::ranges::count_if(list.rows, [&](const Record& row) {
    return is_one_of(row[0], {top[0], top[1]}) || is_one_of(row[1], {top[0], top[1]});
  });
  const bool evident = names_two_ends(top) || words_above_numbers(2) ||
                       (uses == 1 && words_above_numbers(0) && words_above_numbers(1));
  // pandas counts the columns where they have no names.
  const bool counts = top.fields == Fields{"0", "1", "2"} && !parse_integer(last[2]);
  const bool apart =
      uses == 1 && list.rows.size() > 1 && top.fields.size() == 2 && are_words(last.fields);
  if (!format.header && !evident && (counts || apart)) {
    throw UserError("line {}, {}, may be a header or an edge; add {} or {}", top.line.number,
                    excerpt(top.line.text), format.flag("header"), format.flag("no-header"));
  }
  if (!format.header.value_or(evident)) return;
  list.header = top;
  list.rows.erase(list.rows.begin());
  if (list.rows.empty()) throw UserError("lists no pairs below its header");
}

std::vector<Pair> pairs_in(const PairList& list, const Format& format) {
  const std::size_t width = list.rows[0].fields.size();
  std::vector<Pair> pairs;
  for (const Record& row : list.rows) {
    const auto number = width == 3 ? parse_number(row[2], format.decimal) : Number{.value = 1};
    if (row.fields.size() != width || width < 2 || width > 3 || row[0].empty() || row[1].empty() ||
        !number || number->mark == Mark::doubtful_comma || !(number->value >= 0) ||
        std::isinf(number->value)) {
      throw UserError(
          "line {} is {}, but each must be two names, or each two and a number of 0 or more; {} "
          "chooses among further columns",
          row.line.number, excerpt(row.line.text), format.option("columns", "A,B"));
    }
    pairs.push_back({row.line.number, row[0], row[1], number->value});
  }
  return pairs;
}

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

Table adjacency_of(std::vector<Pair> edges) {
  Names nodes;
  std::unordered_map<std::string, bool> seen;
  for (Pair& edge : edges) {
    for (std::string* end : {&edge.from, &edge.to}) {
      // savetxt writes node 7 as 7.000000000000000000e+00.
      const double x = parse_number(*end).value_or(Number{.value = 0.5}).value;
      if (x == std::floor(x) && std::abs(x) < inexact_integers && end->find('.') != end->npos)
        *end = std::to_string(static_cast<std::int64_t>(x));
      if (seen.emplace(*end, true).second) nodes.push_back(*end);
    }
  }
  if (are_integers(nodes)) std::ranges::stable_sort(nodes, {}, parse_integer);
  const auto n = static_cast<Index>(nodes.size());
  require_room(sizeof(double) * static_cast<double>(n) * static_cast<double>(n));
  Table table{.values = Matrix::Zero(n, n), .row_names = nodes, .remarks = {"a list of edges"}};
  const Positions position(nodes);
  for (const Pair& edge : edges) {
    const Index i = position(edge.from);
    const Index j = position(edge.to);
    if (edge.value == 0 || (table.values(i, j) != 0 && table.values(i, j) != edge.value)) {
      throw UserError("line {} gives the edge from {} to {} {}", edge.line, excerpt(edge.from),
                      excerpt(edge.to), edge.value == 0 ? "a length of 0" : "a second length");
    }
    table.values(i, j) = table.values(j, i) = edge.value;
  }
  return table;
}

/// Nothing if the text is no square table, or could as well be a few edges.
std::optional<Table> square_table_in(const std::string& text, Format format) {
  format.fits = std::equal_to<Index>();
  const PairList list = split_pairs(text, format);
  const std::size_t width = list.rows.back().fields.size();
  if (width > 4 || (width == 4 && !names_two_ends(list.rows[0])))
    return table_in({.text = text}, format);
  if (list.rows.size() > width + 1) return std::nullopt;
  try {
    Table table = table_in({.text = text}, format);
    return resembles_distances(table.values) ? std::optional(table) : std::nullopt;
  } catch (const UserError&) {
    return std::nullopt;  // What is wrong with it as a list says more.
  }
}

Table graph_in(Contents contents, const Format& format) {
  if (contents.array || contents.is_matrix_market()) {
    const bool may_list = !!contents.array;
    Table table = table_in(std::move(contents), format);
    const Matrix& values = table.values;
    if (!may_list || values.cols() < 2 || values.cols() > 3 || resembles_distances(values))
      return table;
    PairList list;
    for (const auto row : values.rowwise()) {
      Record& record = list.rows.emplace_back(Record{.line = {list.rows.size() + 1, "a row"}});
      for (const double x : row) record.fields.push_back(fmt::format("{}", x));
    }
    return adjacency_of(pairs_in(list, format));
  }
  if (auto table = square_table_in(contents.text, format)) return std::move(*table);
  PairList list = split_pairs(contents.text, format);
  take_header(list, format);
  return adjacency_of(pairs_in(list, format));
}

/// As `--plan` calls them.
Positions positions_in(const Axis& axis) {
  Names names = axis.shown;
  while (std::ssize(names) < axis.size) names.push_back(std::to_string(names.size()));
  return Positions(names);
}

Matrix plan_of(PairList list, const Axis& sources, const Axis& targets, const Format& format) {
  take_header(list, format);
  const std::vector<Pair> pairs = pairs_in(list, format);
  const double unit = list.rows[0].fields.size() == 2 ? 1 / static_cast<double>(pairs.size()) : 1;
  Matrix plan = Matrix::Zero(sources.size, targets.size);
  const Positions source_of = positions_in(sources);
  const Positions target_of = positions_in(targets);
  for (const Pair& pair : pairs) {
    const Index i = source_of(pair.from);
    const Index j = target_of(pair.to);
    if (const Axis& axis = i < 0 ? sources : targets; i < 0 || j < 0) {
      throw UserError("line {}: {} is none of the {} {}, which {}", pair.line,
                      excerpt(i < 0 ? pair.from : pair.to), axis.size, axis.description,
                      axis.shown.empty() ? "count from 0" : "go by their names");
    }
    plan(i, j) += unit * pair.value;
  }
  return plan;
}

}  // namespace

Sheet read_graph(const Input& input, std::ostream& messages) {
  return naming_file(input.path, [&] {
    Table table = graph_in(read_contents(input.path), input.format);
    const Matrix& lengths = table.values;
    if (lengths.rows() != lengths.cols() || !lengths.allFinite() || lengths.minCoeff() < 0) {
      throw UserError(
          "is {} x {}, from {} to {}, but a graph is a list of edges, or a square matrix of finite "
          "lengths with 0 for no edge",
          lengths.rows(), lengths.cols(), lengths.minCoeff(), lengths.maxCoeff());
    }
    const auto joined = lengths.array() > 0 || lengths.transpose().array() > 0;
    const Index edges = (joined.count() + (lengths.diagonal().array() > 0).count()) / 2;
    say_read(messages, input.path,
             counted(lengths.rows(), "node") + " and " + counted(edges, "edge"), table.remarks);
    const bool listed = table.column_names.empty();
    Axis nodes("nodes of " + input.path, lengths.rows(),
               table.row_names.empty() ? table.column_names : table.row_names);
    if (listed) nodes.shown = nodes.names;  // An edge list may count from 1.
    const auto order =
        match_names(table.column_names, nodes, Unrelated::pair_in_order, input.format);
    if (!order.empty()) table.values = lengths(Eigen::indexing::all, order).eval();
    return Sheet{input.path, std::move(table.values), nodes, nodes};
  });
}

Matrix read_plan(const Input& input, const Axis& sources, const Axis& targets,
                 std::ostream& messages) {
  Sheet sheet = naming_file(input.path, [&] {
    Contents contents = read_contents(input.path);
    Table table;
    if (!contents.array && !contents.is_matrix_market()) {
      PairList list = split_pairs(contents.text, input.format);
      if (names_two_ends(list.rows[0]))
        table.values = plan_of(std::move(list), sources, targets, input.format);
    }
    Format format = input.format;
    format.fits = [&](Index rows, Index columns) {
      return rows == sources.size && columns == targets.size;
    };
    if (table.values.size() == 0) table = table_in(std::move(contents), format);
    const Matrix& masses = table.values;
    if (!masses.allFinite() || masses.minCoeff() < 0)
      throw UserError("masses must be finite and not negative");
    say_read(messages, input.path,
             fmt::format("a plan of {} with a mass of {:.7g}",
                         counted((masses.array() > 0).count(), "pair"), masses.sum()),
             table.remarks);
    return Sheet{input.path,
                 masses,
                 {"", masses.rows(), table.row_names},
                 {"", masses.cols(), table.column_names}};
  });
  return arranged(std::move(sheet), sources, targets, input.format);
}

}  // namespace kantor::programs
