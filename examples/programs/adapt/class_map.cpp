#include "adapt/class_map.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "picture/heat_map.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

using Eigen::Index;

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

/// One side of the map, once it is sorted by class.
struct Bands {
  HeatMapSide side = {};
  /// The positions between one class and the next.
  std::vector<double> borders = {};
};

Bands bands_of(const adapt::Classes& classes, const Names& names, const char* title) {
  constexpr std::size_t most_borders = 100;  // More would hide the plan.
  Bands bands{{.weights = Eigen::VectorXd::Constant(classes.size(),
                                                    1 / static_cast<double>(classes.size())),
               .title = title,
               .all_names_or_none = false}};
  std::vector<double> counts(names.size());
  for (const int k : classes) ++counts[static_cast<std::size_t>(k)];
  double start = -0.5;  // An index lies in the middle of its cell.
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (counts[k] == 0) continue;
    if (start > 0) bands.borders.push_back(start);
    bands.side.names.push_back({start + counts[k] / 2, names[k]});
    start += counts[k];
  }
  if (bands.borders.size() > most_borders) bands.borders.clear();
  return bands;
}

}  // namespace

void draw_class_map(Canvas& canvas, const Box& box, const PlanRows& plan,
                    const adapt::Classes& of_rows, const adapt::Classes& of_columns,
                    const Names& names) {
  const Bands rows = bands_of(of_rows, names, "source, by label");
  const Bands columns = bands_of(of_columns, names, "target, by predicted label");
  const Frame map =
      draw_heat_map(canvas, box, rows.side, columns.side, sorted(plan, of_rows, of_columns));
  const auto rule = [&](const Position& from, const Position& to) {
    constexpr double opacity = 0.4;
    canvas.line(from, to, 1, faint_ink(), opacity);
  };
  for (const double y : rows.borders) rule(map.place(map.x.from, y), map.place(map.x.to, y));
  for (const double x : columns.borders) rule(map.place(x, map.y.from), map.place(x, map.y.to));
}

}  // namespace kantor::programs
