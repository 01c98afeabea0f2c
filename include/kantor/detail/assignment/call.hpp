#pragma once

// How a call of `assign` reaches its engine.

#include <memory>

#include "kantor/assign_types.hpp"
#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/base/views.hpp"
#include "kantor/detail/cost/given.hpp"

namespace kantor::detail {

/// Where the answer goes, for the sources or for the targets.
struct AssignedSide {
  int* partners;
  Reals potentials;
};

struct AssignCall {
  const GivenCost& cost;
  const AssignOptions& options;
  AssignedSide sources, targets;
};

struct AssignOutcome {
  Status status = Status::converged;
  double cost = 0;
};

/// Refuses a bad `max_cost`, and returns it with infinity for none.
inline double checked_gate(const AssignOptions& options) {
  const double gate = options.max_cost.value_or(infinity);
  if (!(gate > -infinity)) reject("max_cost is ", gate, ", but must be a number, or +inf for none");
  return gate;
}

/// Takes one call after another, and keeps its memory and nothing else.
class Assigner {
 public:
  virtual ~Assigner() = default;
  virtual AssignOutcome assign(const AssignCall& call) = 0;
};

/// An entry point, defined in engines/assignment.hpp.
template <class Base = Assigner>
std::unique_ptr<Base> make_assigner();

}  // namespace kantor::detail
