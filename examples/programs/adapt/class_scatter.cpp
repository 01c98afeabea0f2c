#include "adapt/class_scatter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "picture/points.hpp"
#include "picture/projection.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

/// Ten hues, and then the same ones darker.
Colour colour_of(int k) {
  const std::array<Colour, 10> hues = {
      source_colour(),      target_colour(),      Colour(0, 158, 115),  Colour(204, 121, 167),
      Colour(86, 180, 233), Colour(200, 30, 45),  Colour(120, 80, 190), Colour(215, 190, 30),
      Colour(130, 85, 60),  Colour(135, 140, 145)};
  return hues.at(static_cast<std::size_t>(k) % hues.size()) * (k / 10 % 2 == 0 ? 1 : 0.55);
}

void draw_legend(Canvas& canvas, const Box& box, const adapt::Classes& predicted,
                 const adapt::LabelSet& labels) {
  constexpr double pitch = 26;
  const int room = static_cast<int>(box.height / pitch) - 2;
  canvas.text({box.left, box.top}, "label: targets", text_scale, ink());
  for (int k = 0; k < std::min(labels.size(), room); ++k) {
    Position at(box.left, box.top + pitch * (k + 1));
    draw_legend_entry(canvas, at,
                      fmt::format("{}: {}", labels[k], (predicted.array() == k).count()), 1,
                      colour_of(k));
  }
  if (labels.size() <= room) return;
  canvas.text({box.left, box.top + pitch * (room + 1)},
              fmt::format("and {} more", labels.size() - room), text_scale, faint_ink());
}

}  // namespace

void draw_class_scatter(Canvas& canvas, Box box, const Matrix& points,
                        const adapt::Classes& predicted, const adapt::Classes& known,
                        const adapt::LabelSet& labels) {
  const auto digits = std::max(fmt::formatted_size("{}", labels[0]),
                               fmt::formatted_size("{}", labels[labels.size() - 1]));
  const double legend_width = 170 + 6.0 * text_scale * static_cast<double>(digits);
  if (known.maxCoeff() >= 0) {
    Position at = take_legend_line(box);
    draw_legend_entry(canvas, at, "label given", 0, ink());
  }
  box.width -= legend_width;
  draw_legend(canvas, {box.left + box.width + margin, box.top, legend_width, box.height}, predicted,
              labels);

  canvas.fill(box, paper());
  const Eigen::MatrixX2d places = fit(project(points), box.inset(margin));
  const double radius = std::clamp(spacing_in(box, points.rows()) / 6, 2.0, 6.0);
  for (Eigen::Index j = 0; j < places.rows(); ++j)
    canvas.disc(places.row(j), radius, colour_of(predicted[j]), 0.7);
  for (Eigen::Index j = 0; j < places.rows(); ++j) {
    if (known[j] >= 0) canvas.ring(places.row(j), radius + 3, 1.5, ink());
  }
}

}  // namespace kantor::programs
