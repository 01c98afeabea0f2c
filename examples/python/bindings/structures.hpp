#pragma once

// Every kind of Gromov structure that Python can pass, as one type.

#include <utility>
#include <variant>

#include "costs.hpp"
#include "kantor/structures.hpp"

namespace kantor::python {

/// What `structures.native_structure` returns. It borrows a matrix.
class AnyStructure : public detail::StructureBase {
 public:
  /// `name` is that of the argument.
  AnyStructure(const char* name, nb::handle given);

  [[nodiscard]] Eigen::Index rows() const { return shape_.first; }
  [[nodiscard]] Eigen::Index cols() const { return shape_.second; }
  void read(detail::FunctionView<void(const detail::StructureLines&)> use) const;

 private:
  using Any = std::variant<GivenCost, Distances<double>, Geodesics>;

  static Any structure_of(nb::handle given);

  const char* name_;
  Any structure_;
  std::pair<Eigen::Index, Eigen::Index> shape_;
};

/// The same for a problem whose plan holds `Real`.
template <class Real>
struct StructureIn : AnyStructure {
  using Scalar = Real;
  using AnyStructure::AnyStructure;
};

}  // namespace kantor::python
