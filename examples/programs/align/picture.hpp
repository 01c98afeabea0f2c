#pragma once

#include "align/problem.hpp"
#include "io/plan_rows.hpp"
#include "picture/canvas.hpp"

namespace kantor::programs {

/// The titled picture that `--picture` asks for: both shapes, coloured by their labels if they have
/// any, and otherwise with matched points in one colour.
[[nodiscard]] Canvas draw_alignment(const AlignProblem& problem, const StructureOptions& options,
                                    const AnyRule& rule, const GromovSummary& summary,
                                    const PlanRows& plan);

}  // namespace kantor::programs
