#include "transport/input.hpp"

#include <kantor/core/capacity.hpp>

#include <cstdint>
#include <string>

#include "image/reader.hpp"
#include "io/error.hpp"
#include "io/input.hpp"

namespace kantor::programs {
namespace {

Clouds read_clouds(const Arguments& arguments, std::ostream& messages) {
  Clouds clouds{.source = read_points(arguments.source, messages),
                .target = read_points(arguments.target, messages),
                .metric = arguments.metric.value_or(Metric::squared_euclidean),
                .offset = arguments.offset};
  if (clouds.source.cols() != clouds.target.cols()) {
    throw UserError(
        "{} is {} x {} and {} is {} x {}; both need a row for each point and the same "
        "number of columns",
        arguments.source, clouds.source.rows(), clouds.source.cols(), arguments.target,
        clouds.target.rows(), clouds.target.cols());
  }
  return clouds;
}

/// Each pixel's brightness over a black background, as a share of the image's.
Eigen::VectorXd weights_of(const Image& image, const std::string& path) {
  const Eigen::Array3d luma(299, 587, 114);  // ITU-R BT.601. In integers, every product is exact.
  Eigen::VectorXd weights(image.pixels.cols());
  for (Eigen::Index k = 0; k < weights.size(); ++k) {
    const Eigen::Array4d pixel = image.pixels.col(k).cast<double>();
    weights[k] = (luma * pixel.head<3>()).sum() * pixel[3];
  }
  if (weights.sum() == 0) {
    throw UserError("{}: has no mass, since every pixel is black or transparent", path);
  }
  return weights / weights.sum();
}

Problem read_images(const Arguments& arguments) {
  // Decoding the images and laying out their grid take seconds at sizes that cannot be solved.
  const auto check_memory = [&](int width, int height) {
    const std::int64_t pixels = std::int64_t{width} * height;
    (arguments.common.epsilon ? detail::sinkhorn_memory : detail::simplex_memory)
        .require(pixels, pixels);
  };
  const Image source = read_image(arguments.source, check_memory);
  const Image target = read_image(arguments.target);
  if (source.width != target.width || source.height != target.height) {
    throw UserError(
        "{} is {} wide and {} high, but {} is {} wide and {} high; scale, crop or pad them to the "
        "same size",
        arguments.source, source.width, source.height, arguments.target, target.width,
        target.height);
  }
  return {.cost = PixelGrid{.width = source.width,
                            .height = source.height,
                            .metric = arguments.metric.value_or(Metric::squared_euclidean),
                            .offset = arguments.offset},
          .source_weights = weights_of(source, arguments.source),
          .target_weights = weights_of(target, arguments.target)};
}

}  // namespace

Problem read_problem(const Arguments& arguments, std::ostream& messages) {
  if (is_image_name(arguments.source)) return read_images(arguments);

  Problem problem;
  const auto weigh = [&](Eigen::Index sources, Eigen::Index targets) {
    const CommonOptions& options = arguments.common;
    problem.source_weights = read_weights(options.source_weights, sources, "source", messages);
    problem.target_weights = read_weights(options.target_weights, targets, "target", messages);
  };
  if (arguments.cost.empty()) {
    const Clouds& clouds = problem.cost.emplace<Clouds>(read_clouds(arguments, messages));
    weigh(clouds.source.rows(), clouds.target.rows());
  } else {
    const Matrix& costs =
        problem.cost.emplace<Matrix>(read_costs(arguments.cost, arguments.offset, messages));
    weigh(costs.rows(), costs.cols());
  }
  return problem;
}

}  // namespace kantor::programs
