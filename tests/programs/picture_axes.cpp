// Ticks, and the units of the points under them.
#include <cmath>
#include <string>

#include "picture/projection.hpp"
#include "picture_files.hpp"
#include "support/catch.hpp"

namespace kantor::programs::picture_tests {
namespace {

std::string labels_of(const std::vector<Tick>& ticks) {
  std::string labels;
  for (const Tick& tick : ticks) labels += (labels.empty() ? "" : " ") + tick.label;
  return labels;
}

double distance_in(const Plane& plane, int i, int k) {
  return (plane.points.row(i) - plane.points.row(k)).norm() * std::pow(10.0, plane.exponent);
}

}  // namespace

TEST_CASE("ticks lie at round numbers, and are labelled exactly") {
  CHECK(labels_of(round_ticks(0, 0.3, 0.07)) == "0.0 0.1 0.2 0.3");
  CHECK(labels_of(round_ticks(-3, 4.5, 1.1)) == "−2 0 2 4");
  CHECK(labels_of(round_ticks(0, 1047, 300)) == "0 500 1000");
  CHECK(labels_of(round_ticks(-0.011, 0.006, 0.005)) == "−0.010 −0.005 0.000 0.005");
  CHECK(labels_of(round_ticks(0, 1.6e9, 4e8)) == "0 5e8 1e9 1.5e9");
  CHECK(labels_of(round_ticks(-2, 2, 2, -300)) == "−2e−300 0 2e−300");
  CHECK(labels_of(round_ticks(1e9 - 0.1, 1e9 + 0.6, 0.5)) == "1000000000.0 1000000000.5");
  CHECK(round_ticks(0, 1047, 300).back().value == 1000);
}

TEST_CASE("a tick is drawn where its value lies") {
  Canvas canvas(400, 400);
  const Frame frame = frame_in(canvas.bounds().inset(margin), {.from = 3, .to = 37, .title = "age"},
                               {.from = 1, .to = -1});

  draw_axes(canvas, frame);

  const Printed printed(canvas);
  CHECK_FALSE(printed.is_blank(frame.place(20, 1) + Position(0, 4)));
  CHECK(printed.is_blank(frame.place(21, 1) + Position(0, 4)));
  CHECK_FALSE(printed.is_blank(frame.place(3, 0.5) - Position(4, 0)));
  CHECK(frame.place(3, 0.5).y() > frame.place(3, -0.5).y());
  for (const char* text : {"10", "20", "30", "−0.5", "age"})
    CHECK(times_written(canvas, text) == 1);
  CHECK(printed.darkness({0, 0, margin, 400}) == 0);
  CHECK(printed.darkness({0, 400 - margin, 400, margin}) == 0);
}

TEST_CASE("a narrow axis far from 0 counts from a round number, which its title gives") {
  Canvas canvas(700, 700);

  draw_axes(canvas, frame_in(canvas.bounds(), {.from = 1e9 - 3, .to = 1e9 + 4, .title = "time"},
                             {.from = -5e8 - 30, .to = -5e8 + 40, .title = "depth"}));

  for (const char* text : {"time − 1000000000", "−2", "3", "depth + 500000000", "−20", "30"}) {
    CHECK(times_written(canvas, text) == 1);
  }
}

TEST_CASE("projecting points that lie in a plane keeps their distances") {
  const Matrix source{{0, 0, 0}, {6, 0, 8}};
  const Matrix target{{0, 2, 0}, {6, 2, 8}};
  const double scale = GENERATE(1e-200, 1e-99, 1.0, 1e98, 1e200);

  const Plane plane = project_together(scale * source, scale * target, {"a", "b", "c"});

  CHECK_THAT(distance_in(plane, 0, 1), WithinRel(10 * scale, 1e-9));
  CHECK_THAT(distance_in(plane, 0, 2), WithinRel(2 * scale, 1e-9));
  CHECK_THAT(plane.points(0, 0), WithinRel(plane.points(2, 0), 1e-9));  // The long side lies flat.
  CHECK(plane.titles[1] == "principal axis 2");
}

TEST_CASE("two columns keep their values and their headings") {
  const Matrix points{{100, 7}, {103, 9}};

  const Plane plane = project(points, {"age", ""});

  CHECK(plane.points == points);
  CHECK(plane.titles == std::array<std::string, 2>{"age", "coordinate 2"});
}

TEST_CASE("both axes have one scale, unless that would flatten a column") {
  const auto stretch_of = [](double height) {
    const Frame frame = frame_around(project(Matrix{{0, 0}, {1, height}}), {0, 0, 600, 500});
    const Position step = frame.place(1, 1) - frame.place(0, 0);
    return -step.y() / step.x();
  };

  CHECK_THAT(stretch_of(5), WithinRel(1.0, 1e-9));
  CHECK_THAT(stretch_of(0), WithinRel(1.0, 1e-9));
  CHECK(stretch_of(1e6) < 1e-5);
}

TEST_CASE("points of any size, spread and dimension land inside numbered axes") {
  const double size = GENERATE(0.0, 5e-324, 0.1, -1.7e308);
  const double second = GENERATE(1.0, 1 + 1e-15, -1.0);
  Matrix points = Matrix::Constant(3, GENERATE(1, 2, 3), size);
  points(1, 0) *= second;
  CAPTURE(points);
  Canvas canvas(900, 600);

  const Plane plane = project(points);
  const Frame frame = frame_around(plane, canvas.bounds());
  draw_axes(canvas, frame);

  const Eigen::ArrayX2d at = frame.place(plane.points);
  CHECK((at.col(0) > frame.box.left && at.col(0) < frame.box.right()).all());
  CHECK((at.col(1) > frame.box.top && at.col(1) < frame.box.bottom()).all());
  CHECK(texts_in(file_of(canvas, "a.svg")).size() >= 3);
}

TEST_CASE("embedding the distances of points in a plane recovers them") {
  const int n = GENERATE(3, 30);
  const double scale = GENERATE(1e-140, 1.0, 1e140);
  const double constant = GENERATE(0.0, 7.0);
  Eigen::MatrixXd distances(n, n);
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < n; ++k) distances(i, k) = std::hypot(i - k, i * i % 7 - k * k % 7);
  }

  const Plane plane = embed(scale * (distances.array() + constant).matrix());

  for (int i = 1; i < n; ++i) {
    CHECK_THAT(distance_in(plane, i, i / 2), WithinRel(scale * distances(i, i / 2), 1e-9));
  }
}

TEST_CASE("the distances from a few landmarks recover points in a plane or on a line") {
  constexpr int n = 30;
  const double scale = GENERATE(1e-140, 1.0, 1e140);
  const double height = GENERATE(0.0, 1.0);
  Eigen::MatrixXd distances(n, n);
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < n; ++k)
      distances(i, k) = scale * std::hypot(i - k, height * (i * i % 7 - k * k % 7));
  }
  const std::vector<Eigen::Index> landmarks = {3, 20, 7, 3, 29};

  const Plane plane = embed_by_landmarks(distances(landmarks, Eigen::indexing::all), landmarks);

  for (int i = 1; i < n; ++i) {
    CHECK_THAT(distance_in(plane, i, i / 2), WithinRel(distances(i, i / 2), 1e-9));
  }
}

TEST_CASE("coincident points can be embedded") {
  const int n = GENERATE(1, 2, 12);
  CHECK(embed(Eigen::MatrixXd::Zero(n, n)).points.isZero());
}

}  // namespace kantor::programs::picture_tests
