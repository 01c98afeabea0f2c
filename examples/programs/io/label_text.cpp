#include "io/label_text.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "io/cells.hpp"
#include "io/error.hpp"
#include "io/fields.hpp"
#include "io/text.hpp"

namespace kantor::programs {
namespace {

using Records = std::vector<Record>;

Fields cells_in(std::span<const Record> records, std::size_t column) {
  Fields cells;
  for (const Record& record : records) cells.push_back(record[column]);
  return cells;
}

/// Splits at a separator that all the rows have. Spaces also occur within labels, as in "type 2",
/// so they part only a row, or distinct names from their labels.
Records split_labels(const Lines& lines, std::size_t count, const Format& format) {
  Records records;
  for (const char separator : {'\t', ';', ',', '|', ' ', '\n'}) {
    if (separator == format.decimal) continue;
    records.clear();
    for (const Line& line : lines.content) records.push_back(split(line, separator));
    std::erase_if(records, [](const Record& r) { return r.fields.empty() && r.slots != 1; });
    if (records.empty()) throw UserError("holds no labels");
    const Record& last = records.back();
    if (count > 1 && records.size() < count && last.slots >= count) break;
    const auto rows = std::span(records).last(std::min(count, records.size()));
    if (std::ranges::any_of(rows, [](const Record& r) { return r.slots < 2; })) continue;
    const Fields labels = cells_in(rows, 1);
    const bool classes =
        !are_distinct(labels) && std::ranges::count(labels, last[1]) < std::ssize(rows);
    const bool evident = classes || last.line.text.starts_with('"') || parse_number(last[0]) ||
                         parse_number(last[1]);
    if (separator != ' ' || (evident && are_distinct(cells_in(rows, 0)))) break;
  }
  return records;
}

bool is_label_heading(const std::string& cell) {
  const std::string text = lower_case(cell);
  return is_one_of(text.substr(text.find_last_of("_ .") + 1),
                   {"label", "labels", "class", "classes", "category", "cluster", "clusters",
                    "type", "celltype", "annotation", "group", "target", "truth", "species"});
}

/// A column of labels, with the names of their rows or without.
class LabelColumn {
 public:
  LabelColumn(Records records, std::size_t count, const Names& classes, const Format& format)
      : records_(std::move(records)), count_(count), classes_(classes), format_(format) {
    choose_columns();
    for (const Record& record : records_) ++uses_[record[column_]];
  }

  [[nodiscard]] LabelList read(std::size_t line_count) const {
    // The lines before `least` are surely no labels, and those from `most` on surely are.
    std::size_t least = format_.header == true ? 1 : 0;
    std::size_t most = least;
    for (; format_.header != false && most < records_.size() && may_head(most); ++most) {
      if (surely_heads(most)) least = most + 1;
    }
    // A word that occurs once may be a rare class, unless the classes are known or common.
    const bool recurring =
        !classes_.empty() || name_column_ || 2 * uses_.size() <= records_.size() + 1;
    std::vector<LabelList> readings;
    for (std::size_t start = least; start <= (recurring ? most : least); ++start) {
      for (const std::size_t lines : {std::size_t{0}, line_count}) {
        LabelList list = read_from(start, lines);
        if (list.labels.size() == count_ && (readings.empty() || list.labels != readings[0].labels))
          readings.push_back(std::move(list));
      }
    }
    if (readings.empty()) return read_from(least, 0);
    // The only word that never recurs, in a long list, is more likely its heading than a class.
    constexpr std::size_t long_list = 20;
    const bool lone = !format_.header && classes_.empty() && least == 0 && most == 1 &&
                      count_ >= long_list && readings[0].labels[0] == records_[0][column_] &&
                      std::ranges::count(uses_, 1, &decltype(uses_)::value_type::second) == 1;
    if (readings.size() > 1 || lone) {
      throw UserError("line {}, {}, may be a header or a label; add {} or {}",
                      records_[least].line.number, excerpt(records_[least].line.text),
                      format_.flag("header"), format_.flag("no-header"));
    }
    return readings[0];
  }

 private:
  void choose_columns() {
    const auto rows = std::span(records_).last(std::min(count_, records_.size()));
    const std::size_t slots = rows.back().slots;
    const auto above = std::find_if(records_.rbegin() + std::ssize(rows), records_.rend(),
                                    [&](const Record& r) { return r.slots + 1 >= slots; });
    Fields headings = above == records_.rend() ? rows.front().fields : above->fields;
    if (above != records_.rend() && above->slots < slots) headings.insert(headings.begin(), "");
    std::vector<std::size_t> filled;
    for (std::size_t k = 0; k < slots; ++k) {
      const bool headed = k < headings.size() && !headings[k].empty();
      if (headed || std::ranges::any_of(rows, [&](auto& r) { return !r[k].empty(); }))
        filled.push_back(k);
    }
    if (filled.empty()) return;
    const Fields first = cells_in(rows, filled[0]);
    const std::string corner = filled[0] < headings.size() ? headings[filled[0]] : "";
    const bool named = format_.row_names.value_or(
        corner.empty() || is_index_heading(corner) ||
        (are_distinct(first) &&
         (are_words(first) || above != records_.rend() || is_numbering(first))));
    if (named && filled.size() > 1) {
      name_column_ = filled[0];
      filled.erase(filled.begin());
    }
    if (!format_.columns.empty()) filled = chosen_columns(format_, headings, slots);
    if (filled.size() > 1) {
      throw UserError(
          "has {} columns, but labels are one; choose it with {}{}", slots,
          format_.option("columns", "NAME"),
          name_column_ ? ""
                       : ", or add " + format_.flag("row-names") + " if the first names the rows");
    }
    column_ = filled[0];
    if (name_column_ == column_) name_column_.reset();
    slots_ = slots;
  }

  [[nodiscard]] bool lacks_name(const Record& record) const {
    return record.slots < slots_ || (name_column_ && (record[*name_column_].empty() ||
                                                      is_index_heading(record[*name_column_])));
  }

  [[nodiscard]] bool may_head(std::size_t k) const {
    const std::string& cell = records_[k][column_];
    const auto is_class = [&](const auto& name) { return lower_case(name) == lower_case(cell); };
    return lacks_name(records_[k]) ||
           (!cell.empty() && !parse_value(cell) && !is_missing(cell) && uses_.at(cell) == 1 &&
            std::ranges::none_of(classes_, is_class));
  }

  [[nodiscard]] bool surely_heads(std::size_t k) const {
    if (lacks_name(records_[k]) || is_label_heading(records_[k][column_])) return true;
    const Fields below = cells_in(std::span(records_).subspan(k + 1), column_);
    return !below.empty() && std::ranges::all_of(below, [](const std::string& cell) {
      return parse_value(cell) || is_missing(cell);
    });
  }

  /// If the file has `line_count` lines and one column, each blank line is a blank label.
  [[nodiscard]] LabelList read_from(std::size_t start, std::size_t line_count) const {
    LabelList list;
    std::size_t next = start == 0 ? 1 : records_[start - 1].line.number + 1;
    const bool blanks = line_count > 0 && slots_ == 1;
    for (const Record& record : std::span(records_).subspan(start)) {
      if (blanks) list.labels.resize(list.labels.size() + record.line.number - next);
      next = record.line.number + 1;
      list.labels.push_back(record[column_]);
      if (name_column_) list.row_names.push_back(record[*name_column_]);
    }
    if (blanks) list.labels.resize(list.labels.size() + line_count + 1 - next);
    if (start > 0)
      list.remarks.push_back(fmt::format("header on line {}", records_[start - 1].line.number));
    if (name_column_)
      list.remarks.push_back(fmt::format("row names in column {}", *name_column_ + 1));
    return list;
  }

  Records records_;
  std::size_t count_;
  const Names& classes_;
  const Format& format_;
  std::size_t slots_ = 1;
  std::size_t column_ = 0;
  std::optional<std::size_t> name_column_;
  /// How many lines have each label.
  std::map<std::string, int> uses_;
};

}  // namespace

LabelList read_label_text(std::string_view text, std::size_t count, const Names& classes,
                          const Format& format) {
  const Lines lines = lines_of(text);
  Records records = split_labels(lines, count, format);
  if (Record& row = records.back(); records.size() < count && row.slots > 1 &&
                                    format.columns.empty() &&
                                    (records.size() == 1 || row.slots >= count)) {
    row.fields.resize(std::max(row.fields.size(), std::min(count, row.slots)));
    const bool headed = records.size() > 1 && records.end()[-2].fields.size() == row.fields.size();
    return {.labels = row.fields, .row_names = headed ? records.end()[-2].fields : Names()};
  }
  // Beside comments, a blank line is more likely spacing than a label.
  return LabelColumn(std::move(records), count, classes, format)
      .read(lines.comments.empty() ? lines.count : 0);
}

}  // namespace kantor::programs
