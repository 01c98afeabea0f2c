// The optimality conditions, written from the definitions and sharing no code with the library.
#pragma once

#include <string>

#include "support/instance.hpp"

namespace testing {

/// Comparing with this makes a failed check print the faults.
inline const std::string no_faults;

/// Each of these returns the conditions that `answer` breaks, or nothing if it is proven optimal.
std::string exact_faults(const Instance& instance, const Answer& answer, double accuracy = 1e-9);
std::string entropic_faults(const Instance& instance, const kantor::Sinkhorn& method,
                            const Answer& answer);

/// The most mass that the allowed pairs can carry within the weights, by augmenting paths.
double maximum_flow(const Eigen::MatrixXd& cost, Eigen::VectorXd a, Eigen::VectorXd b);

/// How much of the mass that the rule demands cannot be moved, as a fraction of that mass; infinite
/// if a marginal that must be met has no partner at all.
double shortfall(const Instance& instance, bool empty_points_carry);

}  // namespace testing
