#include "io/pair_list.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/cells.hpp"
#include "io/error.hpp"
#include "io/text.hpp"

namespace kantor::programs {
namespace {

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

}  // namespace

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

}  // namespace kantor::programs
