#include "picture/matching.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <string_view>
#include <vector>

#include "io/labels.hpp"
#include "picture/class_key.hpp"
#include "picture/points.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

using Eigen::Index;

/// A column for each point.
using Colours = Eigen::Array3Xd;

/// Blends four corner colours over the unit square. It runs from blue to yellow across, and from
/// dark to light upwards, which are the two contrasts that red-green colour blindness leaves.
Colour colour_at(double x, double y) {
  const Colour bottom = (1 - x) * Colour(25, 20, 190) + x * Colour(190, 10, 20);
  const Colour top = (1 - x) * Colour(0, 215, 255) + x * Colour(255, 215, 0);
  return (1 - y) * bottom + y * top;
}

/// Spreads the colours by standard deviations, so that an outlier does not take them all.
Colours colours_by_place(const Eigen::MatrixX2d& points) {
  constexpr double deviations_across = 3;
  constexpr double flattest = 0.1;  // Below this, an axis may be mere rounding.
  const Eigen::ArrayX2d centred = points.rowwise() - points.colwise().mean();
  Eigen::Array2d deviation = centred.square().colwise().mean().sqrt();
  deviation =
      deviation.max(std::max(flattest * deviation.maxCoeff(), std::numeric_limits<double>::min()));
  Colours colours(3, points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    const Eigen::Array2d place =
        (0.5 + centred.row(i).transpose() / deviation / deviations_across).max(0.0).min(1.0);
    colours.col(i) = colour_at(place.x(), place.y());
  }
  return colours;
}

/// How one side's points are drawn.
struct Dress {
  std::vector<PointLook> looks = {};
  /// The mass of each point that the plan moves.
  Eigen::VectorXd matched = {};
};

/// Dresses both sides by the places of the sources.
std::array<Dress, 2> dress_by_place(const Eigen::MatrixX2d& sources, const PlanRows& plan) {
  constexpr double brightest = 255;  // Over this, no colour overflows when a mass multiplies it.
  const Colours own = colours_by_place(sources);
  const Matrix received = weighted_sums(plan, Receiver::target, own.transpose() / brightest);
  const Colours mixed =
      (received.leftCols<3>().array().colwise() / received.col(3).array()).transpose();
  const std::array<Colours, 2> colours = {own, brightest * mixed};
  std::array<Dress, 2> sides = {
      Dress{.matched = weighted_sums(plan, Receiver::source, Matrix(plan.cols, 0))},
      Dress{.matched = received.col(3)}};
  for (std::size_t side = 0; side < 2; ++side) {
    for (Index k = 0; k < colours[side].cols(); ++k) {
      sides[side].looks.push_back(
          {sides[side].matched[k] > 0 ? Colour(colours[side].col(k)) : faint_ink()});
    }
  }
  return sides;
}

Frame draw_shape(Canvas& canvas, const Box& box, const FlatShape& shape, const std::string& note,
                 const Dress& dress) {
  Box room = draw_caption(canvas, box, shape.caption);
  if (!note.empty())
    room = draw_caption(canvas, room, note, {.size = text_size, .colour = faint_ink()});
  Frame frame = frame_around(shape.plane, room);
  const Eigen::MatrixX2d at = frame.place(shape.plane.points);
  const PointSizes sizes(shape.weights, 0.2 * spacing_in(frame.box, at.rows()), 10);
  canvas.within(frame.box, [&] {
    for (Index k = 0; k < at.rows(); ++k) {
      const double weight = shape.weights[k];
      const double matched = dress.matched[k];
      if (weight == 0 && matched == 0) continue;
      draw_point(canvas, at.row(k), weight > 0 ? sizes.radius(weight) : sizes.usual_radius(),
                 matched < weight ? matched / weight : 1, dress.looks[static_cast<std::size_t>(k)]);
    }
  });
  draw_axes(canvas, frame);
  return frame;
}

Eigen::VectorXi places_in(const Names& names, const Names& labels) {
  std::map<std::string_view, int> place_of = {{"", -1}};
  for (int k = 0; const std::string& name : names) place_of[name] = k++;
  Eigen::VectorXi places(labels.size());
  std::ranges::transform(labels, places.begin(),
                         [&](const std::string& label) { return place_of.at(label); });
  return places;
}

}  // namespace

std::array<Frame, 2> draw_matching(Canvas& canvas, Box box, const FlatShape& source,
                                   const FlatShape& target, const PlanRows& plan) {
  std::array<Dress, 2> sides = dress_by_place(source.plane.points, plan);
  const bool by_class = !source.labels.empty() || !target.labels.empty();
  Position legend = take_legend_line(box);
  const Colour sample_colour = by_class ? ink() : colour_at(0, 0.3);
  draw_legend_entry(canvas, legend, by_class ? "matched" : "matched points share a colour", 1,
                    sample_colour);
  draw_legend_entry(canvas, legend, "partly matched", 0.3, sample_colour);
  draw_legend_entry(canvas, legend, "not matched", 0, by_class ? ink() : faint_ink());

  if (by_class) {
    const MatchedClasses classes = match_classes(source.labels, target.labels, plan);
    const ClassKey key(classes.names, classes.counts);
    box = key.draw(canvas, box);
    for (std::size_t side = 0; side < 2; ++side) {
      std::ranges::transform(classes.of_points[side], sides[side].looks.begin(),
                             [&](int k) { return key.look_of(k); });
    }
    if (std::min(classes.of_points[0].minCoeff(), classes.of_points[1].minCoeff()) < 0) {
      draw_legend_entry(canvas, legend, "no label", 1, key.look_of(-1).colour);
    }
  }

  const double width = (box.width - margin) / 2;
  const auto draw = [&](double left, const FlatShape& shape, const Dress& dress) {
    const char* const note =
        shape.labels.empty() ? "coloured through the plan" : "coloured by their own labels";
    return draw_shape(canvas, {left, box.top, width, box.height}, shape, by_class ? note : "",
                      dress);
  };
  return {draw(box.left, source, sides[0]), draw(box.right() - width, target, sides[1])};
}

MatchedClasses match_classes(const Names& source_labels, const Names& target_labels,
                             const PlanRows& plan) {
  MatchedClasses classes{.names = source_labels};
  Names& names = classes.names;
  names.insert(names.end(), target_labels.begin(), target_labels.end());
  names = distinct_labels(names);

  classes.of_points = {places_in(names, source_labels), places_in(names, target_labels)};
  classes.counts.setZero(std::ssize(names));
  for (const Eigen::VectorXi& side : classes.of_points) {
    for (const int k : side) {
      if (k >= 0) ++classes.counts[k];
    }
  }
  auto& [source, target] = classes.of_points;
  if (target_labels.empty()) {
    target = places_in(names, labels_by_vote(plan, Receiver::target, source_labels));
  } else if (source_labels.empty()) {
    source = places_in(names, labels_by_vote(plan, Receiver::source, target_labels));
  }
  return classes;
}

}  // namespace kantor::programs
