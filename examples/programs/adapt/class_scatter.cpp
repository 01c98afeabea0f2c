#include "adapt/class_scatter.hpp"

#include <algorithm>

#include "picture/class_key.hpp"
#include "picture/projection.hpp"
#include "picture/style.hpp"

namespace kantor::programs {

void draw_class_scatter(Canvas& canvas, Box box, const Matrix& points,
                        const adapt::Classes& predicted, const adapt::Classes& known,
                        const Names& names) {
  if (known.maxCoeff() >= 0) {
    Position at = take_legend_line(box);
    draw_legend_entry(canvas, at, "label given", 0, ink());
  }
  Eigen::VectorXi counts = Eigen::VectorXi::Zero(std::ssize(names));
  for (const int k : predicted) ++counts[k];
  const ClassKey key(names, counts);

  const Plane plane = project(points);
  const Frame frame = frame_around(plane, key.draw(canvas, box, "targets"));
  const Eigen::MatrixX2d places = frame.place(plane.points);
  const double radius = std::clamp(spacing_in(frame.box, points.rows()) / 6, 2.0, 6.0);
  canvas.within(frame.box, [&] {
    for (Eigen::Index j = 0; j < places.rows(); ++j) {
      draw_point(canvas, places.row(j), radius, 1, key.look_of(predicted[j]));
    }
    for (Eigen::Index j = 0; j < places.rows(); ++j) {
      if (known[j] >= 0) draw_point(canvas, places.row(j), 2 * radius, 0, {ink()});
    }
  });
  draw_axes(canvas, frame);
}

}  // namespace kantor::programs
