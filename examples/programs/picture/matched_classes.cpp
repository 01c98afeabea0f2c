#include "picture/matched_classes.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>
#include <tuple>

namespace kantor::programs {
namespace {

/// Sorts 2 before 10.
std::tuple<bool, std::int64_t, std::string_view> name_order(const std::string& name) {
  std::int64_t value = 0;
  const char* const end = name.data() + name.size();
  const bool is_word = std::from_chars(name.data(), end, value).ptr != end;
  return {is_word, is_word ? 0 : value, name};
}

Eigen::VectorXi places_in(const Names& names, const Names& labels) {
  Eigen::VectorXi places(labels.size());
  std::ranges::transform(labels, places.begin(), [&](const std::string& label) {
    if (label.empty()) return -1;
    return static_cast<int>(std::ranges::lower_bound(names, name_order(label), {}, name_order) -
                            names.begin());
  });
  return places;
}

/// The classes of the side that has none, from those of the other.
Eigen::VectorXi classes_by_vote(const Eigen::VectorXi& given, bool to_target, Eigen::Index classes,
                                const PlanRows& plan) {
  const Eigen::Index points = to_target ? plan.cols : plan.rows;
  // The first row gets no votes, and so wins only where no class does.
  Eigen::MatrixXd votes = Eigen::MatrixXd::Zero(1 + classes, points);
  for (Eigen::Index i = 0; i < plan.rows; ++i) {
    for (const Move& move : plan.row(i)) {
      const int k = given[to_target ? i : move.target];
      if (k >= 0) votes(1 + k, to_target ? move.target : i) += move.mass;
    }
  }
  Eigen::VectorXi winners(points);
  for (Eigen::Index j = 0; j < points; ++j) votes.col(j).maxCoeff(&winners[j]);
  return winners.array() - 1;
}

}  // namespace

MatchedClasses match_classes(const Names& source_labels, const Names& target_labels,
                             const PlanRows& plan) {
  MatchedClasses classes{.names = source_labels};
  Names& names = classes.names;
  names.insert(names.end(), target_labels.begin(), target_labels.end());
  std::erase(names, "");
  std::ranges::sort(names, {}, name_order);
  names.erase(std::unique(names.begin(), names.end()), names.end());

  classes.of_points = {places_in(names, source_labels), places_in(names, target_labels)};
  classes.counts.setZero(std::ssize(names));
  for (const Eigen::VectorXi& side : classes.of_points) {
    for (const int k : side) {
      if (k >= 0) ++classes.counts[k];
    }
  }
  auto& [source, target] = classes.of_points;
  if (target_labels.empty()) {
    target = classes_by_vote(source, true, std::ssize(names), plan);
  } else if (source_labels.empty()) {
    source = classes_by_vote(target, false, std::ssize(names), plan);
  }
  return classes;
}

}  // namespace kantor::programs
