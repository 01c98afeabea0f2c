#include "io/axis.hpp"

#include <algorithm>
#include <cctype>
#include <unordered_map>
#include <utility>

#include "io/cells.hpp"
#include "io/error.hpp"
#include "io/text.hpp"

namespace kantor::programs {
namespace {

/// Without what R and people change: letter case, punctuation, and an X before a first digit.
Names simplified(Names names) {
  for (std::string& name : names) {
    if (name.size() > 1 && name[0] == 'X' && std::isdigit(name[1] & 0xFF) != 0) name.erase(0, 1);
    name = lower_case(name);
    std::ranges::replace_if(
        name, [](unsigned char c) { return c == ' ' || std::ispunct(c) != 0; }, '.');
  }
  return names;
}

/// As data frames number what has no name: 0, 1, 2 or V1, V2, V3.
bool only_count(Names names) {
  for (std::string& name : names)
    name.erase(0, name.starts_with('V') || name.starts_with('X') ? 1 : 0);
  return is_numbering(names);
}

}  // namespace

Axis::Axis(std::string what, Eigen::Index count, Names given)
    : description(std::move(what)), size(count), names(std::move(given)) {
  if (are_distinct(names) && !is_numbering(names)) shown = names;
}

std::vector<Eigen::Index> match_names(const Names& names, const Axis& wanted, Unrelated unrelated,
                                      const Format& format) {
  if (format.by_name == false || names.empty() || wanted.names.empty() || names == wanted.names ||
      (only_count(names) && only_count(wanted.names))) {
    return {};
  }
  Names keys = simplified(names);
  Names sought = simplified(wanted.names);
  if (!are_distinct(keys) && are_distinct(names)) {
    keys = names;
    sought = wanted.names;
  }
  if (keys == sought) return {};

  std::unordered_map<std::string, Eigen::Index> unpaired;
  for (std::size_t k = 0; k < keys.size(); ++k) unpaired.emplace(keys[k], k);
  const bool repeats = unpaired.size() < keys.size() || !are_distinct(sought);
  std::vector<Eigen::Index> order;
  const std::string* missing = nullptr;
  for (std::size_t k = 0; k < sought.size(); ++k) {
    if (const auto found = unpaired.extract(sought[k])) {
      order.push_back(found.mapped());
    } else if (missing == nullptr) {
      missing = &wanted.names[k];
    }
  }
  if (missing == nullptr && !format.by_name && is_numbering(names)) {
    throw UserError(
        "it counts in order, and the {} have the same numbers in another; add {} if it is in the "
        "order of their numbers, or {} if in that of their lines",
        wanted.description, format.flag("by-name"), format.flag("by-position"));
  }
  if (missing == nullptr) return order;
  if (order.empty() &&
      (unrelated == Unrelated::pair_in_order || only_count(names) || only_count(wanted.names))) {
    return {};
  }
  throw UserError(
      "its names match only {} of the {} {}: {} has no partner{}; make the names agree, or add {} "
      "to pair them in the order of the files",
      order.size(), wanted.size, wanted.description, excerpt(*missing),
      repeats ? ", and some names repeat" : "", format.flag("by-position"));
}

const Names& names_in_plan(const Axis& own, const Axis& other) {
  return !other.shown.empty() && is_numbering(own.names) ? own.names : own.shown;
}

Names reordered(const Names& names, const std::vector<Eigen::Index>& order) {
  if (names.empty() || order.empty()) return names;
  Names result;
  for (const Eigen::Index k : order) result.push_back(names[static_cast<std::size_t>(k)]);
  return result;
}

}  // namespace kantor::programs
