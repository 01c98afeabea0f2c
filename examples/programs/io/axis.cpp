#include "io/axis.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "io/cells.hpp"
#include "io/error.hpp"
#include "io/text.hpp"

namespace kantor::programs {
namespace {

Names in_lower_case(Names names) {
  for (std::string& name : names) name = lower_case(name);
  return names;
}

}  // namespace

Axis::Axis(std::string what, Eigen::Index count, Names given)
    : description(std::move(what)), size(count), names(std::move(given)) {
  if (are_distinct(names) && !is_numbering(names)) shown = names;
}

std::vector<Eigen::Index> match_names(const Names& names, const Axis& wanted, Unrelated unrelated,
                                      const Format& format) {
  if (format.by_position || names.empty() || wanted.names.empty() || names == wanted.names ||
      (is_numbering(names) && is_numbering(wanted.names))) {
    return {};
  }
  Names keys = in_lower_case(names);
  Names sought = in_lower_case(wanted.names);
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
  if (missing == nullptr) return order;
  if (order.empty() && (unrelated == Unrelated::pair_in_order || is_numbering(names) ||
                        is_numbering(wanted.names))) {
    return {};
  }
  throw UserError(
      "its names match only {} of the {} {}: {} has no partner{}; make the names agree, or add {} "
      "to pair them in the order of the files",
      order.size(), wanted.size, wanted.description, excerpt(*missing),
      repeats ? ", and some names repeat" : "", format.flag("by-position"));
}

Names reordered(const Names& names, const std::vector<Eigen::Index>& order) {
  if (names.empty() || order.empty()) return names;
  Names result;
  for (const Eigen::Index k : order) result.push_back(names[static_cast<std::size_t>(k)]);
  return result;
}

}  // namespace kantor::programs
