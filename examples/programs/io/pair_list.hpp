#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/fields.hpp"

namespace kantor::programs {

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

}  // namespace kantor::programs
