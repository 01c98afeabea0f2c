#pragma once

#include "align/solution.hpp"
#include "picture/canvas.hpp"

namespace kantor::programs {

/// The titled picture that `--picture` asks for: both shapes, with matched points in one colour.
[[nodiscard]] Canvas draw_alignment(const AlignProblem& problem, const AnyRule& rule,
                                    const GromovSummary& summary, const PlanRows& plan);

}  // namespace kantor::programs
