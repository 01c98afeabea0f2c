#include "picture/heat_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "picture/style.hpp"

namespace kantor::programs {
namespace {

using Eigen::Index;

/// Cuts `count` indices into runs of one length, but for the last, to lie along `length` pixels.
class Blocks {
 public:
  Blocks(Index count, double length)
      : run_((count + most - 1) / most), size_((count + run_ - 1) / run_), length_(length) {}

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index of(Index index) const { return index / run_; }
  /// The pixels that one index takes.
  [[nodiscard]] double pitch() const { return length_ / static_cast<double>(size_ * run_); }
  /// Whole pixels, so that neighbours leave no seam.
  [[nodiscard]] double start(Index block) const {
    return std::round(length_ * static_cast<double>(block) / static_cast<double>(size_));
  }
  [[nodiscard]] double extent(Index block) const { return start(block + 1) - start(block); }

  [[nodiscard]] Eigen::VectorXd sum(const Eigen::VectorXd& values) const {
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(size_);
    for (Index k = 0; k < values.size(); ++k) sums[of(k)] += values[k];
    return sums;
  }

 private:
  static constexpr Index most = 256;  // A lone entry stays large enough to see.
  Index run_;
  Index size_;
  double length_;
};

/// The colour of a cell with this `part` of the largest mass. The root brings out small masses.
Colour heat(double part) {
  const std::array<Colour, 4> ramp = {paper(), Colour(140, 205, 190), Colour(45, 120, 165),
                                      Colour(22, 30, 78)};
  const double position = std::sqrt(part) * (ramp.size() - 1);
  const auto below = std::min(static_cast<std::size_t>(position), ramp.size() - 2);
  return ramp[below] + (position - static_cast<double>(below)) * (ramp[below + 1] - ramp[below]);
}

Colour pale(const Colour& colour) { return 0.25 * colour + 0.75 * 255; }

/// `bar(block, height)` places a bar whose height is between 0 and 1.
template <class Bar>
void draw_bars(Canvas& canvas, const Eigen::VectorXd& weights, const Eigen::VectorXd& moved,
               const Colour& colour, const Bar& bar) {
  const double tallest = std::max(weights.maxCoeff(), moved.maxCoeff());
  if (tallest == 0) return;
  for (Index k = 0; k < weights.size(); ++k) {
    canvas.fill(bar(k, weights[k] / tallest), pale(colour));
    canvas.fill(bar(k, moved[k] / tallest), colour);
  }
}

void draw_legend(Canvas& canvas, Position at) {
  const auto label = [&](std::string_view text) {
    at.x() += 24 + canvas.text(at + Position(8, 0), text, text_scale, faint_ink());
  };
  const auto swatch = [&](const Colour& colour, double width) {
    canvas.fill({at.x(), at.y(), width, 14}, colour);
    at.x() += width;
  };
  swatch(source_colour(), 14);
  label("sources (rows)");
  swatch(target_colour(), 14);
  label("targets (columns)");
  swatch(pale(source_colour()), 7);
  swatch(pale(target_colour()), 7);
  label("not moved");
  for (int step = 0; step <= 100; ++step) swatch(heat(step / 100.0), 1);
  label("0 to most mass");
}

}  // namespace

HeatMapFrame draw_heat_map(Canvas& canvas, Box box, const Eigen::VectorXd& source_weights,
                           const Eigen::VectorXd& target_weights, const PlanRows& plan) {
  draw_legend(canvas, take_legend_line(box));
  constexpr double bar = 48;
  constexpr double edge = bar + 6;
  const Box map{box.left + edge, box.top + edge, box.width - edge, box.height - edge};
  const Blocks rows(plan.rows, map.height);
  const Blocks cols(plan.cols, map.width);

  Eigen::MatrixXd cells = Eigen::MatrixXd::Zero(rows.size(), cols.size());
  for (Index i = 0; i < plan.rows; ++i) {
    for (const Move& move : plan.row(i)) cells(rows.of(i), cols.of(move.target)) += move.mass;
  }
  const double most = cells.maxCoeff();
  for (Index r = 0; r < rows.size(); ++r) {
    for (Index c = 0; c < cols.size(); ++c) {
      canvas.fill(
          {map.left + cols.start(c), map.top + rows.start(r), cols.extent(c), rows.extent(r)},
          heat(most > 0 ? cells(r, c) / most : 0));
    }
  }

  draw_bars(canvas, rows.sum(source_weights), cells.rowwise().sum(), source_colour(),
            [&](Index r, double height) {
              return Box{box.left + bar * (1 - height), map.top + rows.start(r), bar * height,
                         rows.extent(r)};
            });
  draw_bars(canvas, cols.sum(target_weights), cells.colwise().sum().transpose(), target_colour(),
            [&](Index c, double height) {
              return Box{map.left + cols.start(c), box.top + bar * (1 - height), cols.extent(c),
                         bar * height};
            });
  return {map, rows.pitch(), cols.pitch()};
}

}  // namespace kantor::programs
