#pragma once

#include <algorithm>

#include "kantor/detail/cost/rows.hpp"

namespace kantor::detail {

struct Diameter {
  /// The greatest finite distance.
  double longest = 0;
  /// Whether all are finite.
  bool connected = true;
};

/// The distance between nodes that no path joins.
inline double default_unreachable(double longest) { return longest > 0 ? 2 * longest : 1; }

/// `measure(i, distances)` writes the distances from point i, unless that `reaches_none`.
///
/// In a metric, the farthest point from k is no farther than d(i, k) plus the farthest from i, so
/// most points need no line of their own. It measures in turn the point that may be the most
/// remote, and the one that may be the most central (Takes and Kosters, "Determining the diameter
/// of small world networks", 2011).
inline Diameter find_diameter(int size, bool is_metric, FunctionView<void(int, double*)> measure,
                              FunctionView<bool(int)> reaches_none) {
  Diameter found;
  Array<double> line, lower, upper;
  line.resize(size);
  lower.resize(size);
  for (int k = 0; k < size; ++k) {
    upper.push_back(reaches_none(k) ? 0 : infinity);
    found.connected = found.connected && (upper[k] > 0 || size == 1);
  }
  for (bool remote = true;; remote = !remote) {
    checkpoint();
    int next = -1;
    for (int k = 0; k < size; ++k) {
      if (upper[k] > found.longest &&
          (next < 0 || (remote ? upper[k] > upper[next] : lower[k] < lower[next])))
        next = k;
    }
    if (next < 0) return found;
    measure(next, line.data());
    double farthest = 0;
    for (const double distance : line) {
      if (distance < infinity) farthest = std::max(farthest, distance);
      found.connected = found.connected && distance < infinity;
    }
    found.longest = std::max(found.longest, farthest);
    upper[next] = 0;
    for (int k = 0; k < size && is_metric; ++k) {
      if (line[k] == infinity) continue;
      lower[k] = std::max({lower[k], line[k], farthest - line[k]});
      upper[k] = std::min(upper[k], farthest + line[k]);
    }
  }
}

}  // namespace kantor::detail
