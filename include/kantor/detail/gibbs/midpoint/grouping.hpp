#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/gibbs/grouped_plan.hpp"
#include "kantor/detail/gibbs/midpoint/frame.hpp"

namespace kantor::detail::midpoint {

/// Groups the points of one side of a plan under squared distances.
///
/// If t(x) is the mean of the partners of x, the symmetric KL divergence between the rows of x and
/// x' is exactly (x - x') . (t(x) - t(x')) times 2 / epsilon. Boxes are halved until that is small.
/// So a crowd becomes a few groups, while a stray point, or one on the line where a cloud is torn,
/// stays alone.
class Grouping {
 public:
  struct Member {
    Position point{};
    /// t(x), times 2 / epsilon. It means nothing without mass.
    Position pull{};
    double mass = 0;
    int index = 0;
  };

  /// Sets `leaders` to a typical member of each group, and leaves `members` in another order.
  static void arrange(Array<Member>& members, int dimension, Groups& groups, Array<int>& leaders) {
    groups.of.resize(members.size());
    groups.masses.clear();
    leaders.clear();
    Array<std::span<Member>> open;
    open.push_back({members.begin(), members.end()});
    Pace pace;
    while (!open.empty()) {
      const std::span<Member> box = open.pop_back();
      pace.add(std::ssize(box));
      if (const std::size_t low = halve(box, dimension); low > 0 && low < box.size()) {
        open.push_back(box.subspan(low));
        open.push_back(box.first(low));
        continue;
      }
      double mass = 0;
      for (const Member& member : box) {
        groups.of[member.index] = groups.count();
        mass += member.mass;
      }
      groups.masses.push_back(mass);
      leaders.push_back(leader_of(box, mass).index);
    }
  }

 private:
  /// The divergence between opposite corners of a group, for each axis.
  static constexpr double widest = 2.5;

  /// Returns how many members the first half has, or 0 if the box is narrow enough.
  static std::size_t halve(std::span<Member> box, int dimension) {
    Member low{{infinity, infinity, infinity}, {infinity, infinity, infinity}};
    Member high{{-infinity, -infinity, -infinity}, {-infinity, -infinity, -infinity}};
    for (const Member& member : box) {
      for (std::size_t d = 0; d < most_dimensions && member.mass > 0; ++d) {
        low.point[d] = std::min(low.point[d], member.point[d]);
        high.point[d] = std::max(high.point[d], member.point[d]);
        low.pull[d] = std::min(low.pull[d], member.pull[d]);
        high.pull[d] = std::max(high.pull[d], member.pull[d]);
      }
    }
    if (low.point[0] == infinity) return 0;
    Position divergences{};
    for (std::size_t d = 0; d < most_dimensions; ++d)
      divergences[d] = (high.point[d] - low.point[d]) * (high.pull[d] - low.pull[d]);
    if (!(divergences[0] + divergences[1] + divergences[2] > widest * dimension)) return 0;
    const auto axis = static_cast<std::size_t>(
        std::max_element(divergences.begin(), divergences.end()) - divergences.begin());
    const double middle = (low.point[axis] + high.point[axis]) / 2;
    const auto is_low = [&](const Member& member) { return member.point[axis] < middle; };
    return static_cast<std::size_t>(std::partition(box.begin(), box.end(), is_low) - box.begin());
  }

  /// Of the members that are not light, the one whose row is nearest the group's mean.
  static const Member& leader_of(std::span<const Member> group, double mass) {
    Member mean;
    for (const Member& member : group) {
      for (std::size_t d = 0; d < most_dimensions && member.mass > 0; ++d) {
        mean.point[d] += member.mass / mass * member.point[d];
        mean.pull[d] += member.mass / mass * member.pull[d];
      }
    }
    const Member* leader = group.data();
    double least = infinity;
    for (const Member& member : group) {
      if (2 * member.mass * static_cast<double>(group.size()) < mass) continue;
      double divergence = 0;
      for (std::size_t d = 0; d < most_dimensions; ++d)
        divergence += std::abs((member.point[d] - mean.point[d]) * (member.pull[d] - mean.pull[d]));
      if (divergence < least) leader = &member;
      least = std::min(least, divergence);
    }
    return *leader;
  }
};

}  // namespace kantor::detail::midpoint
