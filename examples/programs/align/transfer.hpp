#pragma once

#include <vector>

#include "align/problem.hpp"
#include "command/conclusion.hpp"
#include "command/outputs.hpp"

// Carrying coordinates and labels from one side to the other through the plan.
namespace kantor::programs {

/// Asks for the projections and predictions. `problem` and `plan` are read when they are written.
void add_transfers(Outputs& outputs, const AlignArguments& arguments, const AlignProblem& problem,
                   const PlanRows& plan);

/// `label_agreement` if both sides have labels, and `foscttm` with `--paired`.
///
/// @throws Interrupted after Ctrl-C.
void add_scores(std::vector<Figure>& figures, const AlignArguments& arguments,
                const AlignProblem& problem, const PlanRows& plan, Monitor& monitor);

}  // namespace kantor::programs
