#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "kantor/detail/cost/cloud_index.hpp"
#include "kantor/detail/gibbs/midpoint/frame.hpp"

namespace kantor::detail::midpoint {

/// What a few rows of a kernel tell of the rest. A row's *window* is the partners whose entries are
/// above exp(-depth) times its largest.
struct Survey {
  /// The mean number of partners in the panels of a window.
  double width = 0;
  /// The price of a typical row's best partner, or -inf if no row has one.
  double price = -infinity;
  /// The points' median, and the stretches that make windows about as wide on both sides.
  Position centre{};
  Position stretch{1, 1, 1};

  /// `partners` has been fitted to the prices, which are by index.
  static Survey of(const ClusterTree& points, const ClusterBounds& partners, const double* prices,
                   double epsilon, double depth) {
    const auto axes = static_cast<std::size_t>(points.dimension());
    Survey survey;
    NearestPartners nearest(partners);
    Values best_prices{};
    std::array<Values, most_dimensions> coordinates{};
    std::array<Values, most_dimensions> variances{};
    for (std::size_t r = 0; r < rows; ++r) {
      const double* const x = points.point(
          static_cast<std::int64_t>((static_cast<double>(r) + 0.5) / rows * points.size()));
      const Row best = nearest.best(x, 1);
      if (best.size == 0) return {};
      best_prices[r] = prices[best.columns[0]];
      const Window window = look(partners, x, best.values[0] - best_prices[r] + depth * epsilon);
      survey.width += window.panels * panel_width / rows;
      for (std::size_t d = 0; d < axes; ++d) {
        coordinates[d][r] = x[d];
        variances[d][r] = window.variance(d);
      }
    }
    survey.price = median(best_prices);
    // That of a ball, which is the window of a plan that neither stretches nor squeezes.
    const double plain = depth * epsilon / partners.geometry().scale / (points.dimension() + 2);
    for (std::size_t d = 0; d < axes; ++d) {
      survey.centre[d] = median(coordinates[d]);
      double variance = 0;
      for (const double x : coordinates[d])
        variance += (x - survey.centre[d]) * (x - survey.centre[d]) / rows;
      // The wider the rows' windows, the narrower the columns', which also end with the points.
      const double of_rows = median(variances[d]) / plain;
      const double of_columns = std::min(1 / of_rows, variance / plain);
      const double stretch =
          std::exp2(std::round(std::log2((of_rows + narrow) / (of_columns + narrow)) / 4));
      if (std::isfinite(stretch) && stretch > 0) survey.stretch[d] = stretch;
    }
    return survey;
  }

 private:
  static constexpr std::size_t rows = 24;
  /// A window of this variance, beside the plain one, adds next to no nodes.
  static constexpr double narrow = 0.03;
  using Values = std::array<double, rows>;

  /// The sums of 1, y - x and its square, over one point of each panel.
  struct Window {
    double panels = 0;
    Position sums{}, squares{};

    [[nodiscard]] double variance(std::size_t d) const {
      const double mean = sums[d] / std::max(panels, 1.0);
      return std::max(squares[d] / std::max(panels, 1.0) - mean * mean, 0.0);
    }
  };

  static Window look(const ClusterBounds& partners, const double* x, double limit) {
    checkpoint();
    Window window;
    partners.each_panel(x, std::min(limit, nearly_infinite), [&](int p) {
      const double* const y = partners.tree().point(std::int64_t{p} * panel_width);
      ++window.panels;
      for (std::size_t d = 0; d < static_cast<std::size_t>(partners.tree().dimension()); ++d) {
        window.sums[d] += y[d] - x[d];
        window.squares[d] += (y[d] - x[d]) * (y[d] - x[d]);
      }
    });
    return window;
  }

  static double median(Values values) {
    std::nth_element(values.begin(), values.begin() + rows / 2, values.end());
    return values[rows / 2];
  }
};

}  // namespace kantor::detail::midpoint
