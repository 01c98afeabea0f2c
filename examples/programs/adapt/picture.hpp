#pragma once

#include "adapt/training.hpp"
#include "io/names.hpp"
#include "picture/canvas.hpp"

namespace kantor::programs {

/// The titled picture that `--picture` asks for: the plan by class if the method leaves one, and
/// otherwise the target as the model sees it. `class_names` has one for each of `domains.labels()`.
[[nodiscard]] Canvas draw_adaptation(const AdaptArguments& arguments, const adapt::Domains& domains,
                                     const Names& class_names, const Adaptation& result,
                                     const PlanRows& plan);

}  // namespace kantor::programs
