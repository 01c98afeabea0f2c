#pragma once

#include <cstdint>
#include <memory>

#include "kantor/detail/base/entry.hpp"
#include "kantor/detail/sinkhorn/term_engine.hpp"

namespace kantor::detail {

KANTOR_ENTRY std::unique_ptr<TermSolver> make_term_solver() {
  return std::make_unique<TermEngine>();
}

KANTOR_ENTRY Array<double> pull_of(const GibbsPlan& plan, Side side) {
  const bool on_sources = side == Side::sources;
  const CentredPoints points(*plan.cost->cloud());
  const PointTable& own = on_sources ? points.sources : points.targets;
  const PointTable& partners = on_sources ? points.targets : points.sources;
  Array<double> values;
  for (std::int64_t d = 0; d < partners.cols(); ++d) {
    for (std::int64_t k = 0; k < partners.rows(); ++k) values.push_back(partners.row(k)[d]);
  }
  Array<double> product;
  product.resize(own.rows() * own.cols());
  const MatrixView<double> moments{product.data(), own.rows(), own.cols()};
  apply_plan(plan, on_sources ? Orientation::given : Orientation::transposed,
             {values.data(), partners.rows(), partners.cols()}, moments);
  return pulls(own, on_sources ? plan.factors.row_sums : plan.factors.column_sums, moments);
}

}  // namespace kantor::detail
