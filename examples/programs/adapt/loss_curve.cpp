#include "adapt/loss_curve.hpp"

#include <algorithm>
#include <cmath>

#include "io/table_file.hpp"
#include "picture/axes.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

constexpr double step_width = 1;
constexpr double step_opacity = 0.35;
constexpr double mean_width = 2.5;
/// The running mean remembers about one in this many of the steps.
constexpr double memories_per_run = 100;

/// Always includes 0.
PlotAxis axis_around(const Eigen::VectorXd& values, const char* title) {
  constexpr double headroom = 1.05;
  double low = 0;
  double high = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const int exponent = safe_exponent(std::max(-low, high));
  return {.from = headroom * without_exponent(low, exponent),
          .to = high > low ? headroom * without_exponent(high, exponent) : 1,
          .title = title,
          .exponent = exponent};
}

/// Of the steps that share a canvas unit, only the highest and the lowest can be seen. Keeping just
/// those bounds the size of the file and the time to stroke the line.
std::vector<Position> thinned(const std::vector<Position>& corners) {
  std::vector<Position> kept;
  for (auto first = corners.begin(); first != corners.end();) {
    const auto last = std::find_if(first, corners.end(),
                                   [&](const Position& at) { return at.x() >= first->x() + 1; });
    const auto [top, bottom] = std::minmax_element(
        first, last, [](const Position& a, const Position& b) { return a.y() < b.y(); });
    kept.push_back(*std::min(top, bottom));
    if (top != bottom) kept.push_back(*std::max(top, bottom));
    first = last;
  }
  return kept;
}

/// Each step faintly, under a running mean.
void draw_series(Canvas& canvas, const Frame& frame, const Eigen::VectorXd& steps,
                 const Eigen::VectorXd& values, const Colour& colour) {
  const double share = std::min(memories_per_run / frame.x.to, 1.0);
  std::vector<Position> each;
  std::vector<Position> means;
  double mean = 0;
  for (Eigen::Index k = 0; k < values.size(); ++k) {
    if (!std::isfinite(values[k])) continue;
    const double value = without_exponent(values[k], frame.y.exponent);
    mean += (each.empty() ? 1 : share) * (value - mean);
    each.push_back(frame.place(steps[k], value));
    means.push_back(frame.place(steps[k], mean));
  }
  draw_axes(canvas, frame);
  if (frame.y.from < 0) canvas.line(frame.place(0, 0), frame.place(frame.x.to, 0), 1, faint_ink());
  canvas.add(Polyline{thinned(each), step_width, colour, step_opacity});
  canvas.add(Polyline{thinned(means), mean_width, colour});
  if (each.size() == 1) canvas.disc(each.front(), 2 * mean_width, colour);
}

/// `table` has a row for each step, with its number, its loss and its mass.
Canvas draw_curves(const Matrix& table) {
  Canvas canvas(1000, 800);
  Box half = draw_heading(canvas, canvas.bounds().inset(margin), "Training",
                          "each step faintly, under a running mean");
  half.height = (half.height - margin) / 2;
  const PlotAxis steps{
      .to = table.rows() > 0 ? table.col(0).maxCoeff() : 1, .title = "step", .whole = true};
  Frame loss = frame_in(half, steps, axis_around(table.col(1), "loss"));
  half.top += half.height + margin;
  Frame mass = frame_in(half, steps, axis_around(table.col(2), "mass moved"));
  // A step lies at the same place in both.
  loss.box.left = mass.box.left = std::max(loss.box.left, mass.box.left);
  loss.box.width = mass.box.width = std::min(loss.box.width, mass.box.width);
  draw_series(canvas, loss, table.col(0), table.col(1), source_colour());
  draw_series(canvas, mass, table.col(0), table.col(2), target_colour());
  return canvas;
}

}  // namespace

void LossCurve::add(const adapt::TrainingProgress& progress) {
  // A long step repeats the last report.
  if (progress.step <= std::ssize(rows_) / 3) return;
  rows_.insert(rows_.end(), {static_cast<double>(progress.step), progress.loss, progress.mass});
}

void LossCurve::write(std::ostream& stream, const std::string& name) const {
  const Matrix table = Matrix::Map(rows_.data(), std::ssize(rows_) / 3, 3);
  if (!is_picture_name(name)) return write_table(stream, name, table);
  draw_curves(table).write(stream, name);
}

}  // namespace kantor::programs
