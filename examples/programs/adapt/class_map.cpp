#include "adapt/class_map.hpp"

#include <algorithm>
#include <numeric>
#include <string>

#include "picture/heat_map.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

using Eigen::Index;

constexpr double digit_width = 6 * text_scale;
constexpr double line_height = 8 * text_scale;

Eigen::VectorXi order_by(const adapt::Classes& classes) {
  Eigen::VectorXi order(classes.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int i, int j) { return classes[i] < classes[j]; });
  return order;
}

PlanRows sorted(const PlanRows& plan, const adapt::Classes& of_rows,
                const adapt::Classes& of_columns) {
  const Eigen::VectorXi rows = order_by(of_rows);
  const Eigen::VectorXi places = order_by(order_by(of_columns));  // The inverse permutation.
  return {plan.rows, plan.cols, [=](Index i) {
            std::vector<Move> moves = plan.row(rows[i]);
            for (Move& move : moves) move.target = places[move.target];
            std::sort(moves.begin(), moves.end(),
                      [](Move a, Move b) { return a.target < b.target; });
            return moves;
          }};
}

/// Calls `draw(name, start, extent)`, in pixels, for each class that has members.
template <class Draw>
void for_each_band(const adapt::Classes& classes, const adapt::LabelSet& labels, double pitch,
                   const Draw& draw) {
  double start = 0;
  for (int k = 0; k < labels.size(); ++k) {
    const double extent = pitch * static_cast<double>((classes.array() == k).count());
    if (extent > 0) draw(std::to_string(labels[k]), start, extent);
    start += extent;
  }
}

double width_of(const std::string& name) { return digit_width * static_cast<double>(name.size()); }

}  // namespace

void draw_class_map(Canvas& canvas, Box box, const PlanRows& plan, const adapt::Classes& of_rows,
                    const adapt::Classes& of_columns, const adapt::LabelSet& labels) {
  const auto uniform = [](Index count) {
    return Eigen::VectorXd::Constant(count, 1 / static_cast<double>(count));
  };
  box.width -= 8 + std::max(width_of(std::to_string(labels[0])),
                            width_of(std::to_string(labels[labels.size() - 1])));
  box.top += line_height + 8;
  box.height -= line_height + 8;
  const HeatMapFrame frame = draw_heat_map(canvas, box, uniform(plan.rows), uniform(plan.cols),
                                           sorted(plan, of_rows, of_columns));
  const Box& map = frame.map;
  for_each_band(of_rows, labels, frame.row_height,
                [&](const std::string& name, double start, double extent) {
                  const double top = map.top + start;
                  if (start > 0)
                    canvas.line({map.left, top}, {map.left + map.width, top}, 1, faint_ink(), 0.5);
                  if (extent < line_height) return;
                  canvas.text({map.left + map.width + 8, top + (extent - line_height) / 2}, name,
                              text_scale, ink());
                });
  for_each_band(of_columns, labels, frame.column_width,
                [&](const std::string& name, double start, double extent) {
                  const double left = map.left + start;
                  if (start > 0)
                    canvas.line({left, box.top}, {left, map.top + map.height}, 1, faint_ink(), 0.5);
                  if (extent < width_of(name)) return;
                  canvas.text({left + (extent - width_of(name)) / 2, box.top - line_height - 4},
                              name, text_scale, ink());
                });
}

}  // namespace kantor::programs
