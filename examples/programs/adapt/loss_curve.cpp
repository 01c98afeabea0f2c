#include "adapt/loss_curve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "io/table_file.hpp"
#include "io/text.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

/// Each step faintly, under a running mean. The axis always includes 0.
void draw_series(Canvas& canvas, Box box, std::string_view title, const Eigen::VectorXd& values,
                 const Colour& colour) {
  const double low = std::min(values.minCoeff(), 0.0);
  const double high = std::max(values.maxCoeff(), 0.0);
  box = draw_heading(canvas, box, title,
                     fmt::format("from {:.3g} at the bottom to {:.3g} at the top, over {} steps",
                                 low, high, values.size()));
  canvas.fill(box, paper());
  box = box.inset(4);
  const auto last = static_cast<double>(std::max<Eigen::Index>(values.size() - 1, 1));
  const auto place = [&](Eigen::Index step, double value) {
    return Position(box.left + box.width * static_cast<double>(step) / last,
                    box.top + box.height * (high > low ? (high - value) / (high - low) : 1));
  };
  canvas.line(place(0, 0), place(values.size() - 1, 0), 1, faint_ink(), 1);
  const double share = std::min(100 / last, 1.0);
  double mean = values[0];
  for (Eigen::Index step = 1; step < values.size(); ++step) {
    canvas.line(place(step - 1, values[step - 1]), place(step, values[step]), 1, colour, 0.2);
    const Position before = place(step - 1, mean);
    mean += share * (values[step] - mean);
    canvas.line(before, place(step, mean), 2.5, colour, 1);
  }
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
  Canvas canvas(1000, 800);
  Box half = canvas.bounds();
  half.height /= 2;
  draw_series(canvas, half.inset(margin), "Loss", table.col(1), source_colour());
  half.top = half.height;
  draw_series(canvas, half.inset(margin), "Mass moved", table.col(2), target_colour());
  canvas.write(stream, name);
}

}  // namespace kantor::programs
