// Gromov structures of every kind, each beside the matrix that it stands for.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <variant>

#include "kantor/detail/gromov/implicit/tuning.hpp"
#include "support/clouds.hpp"
#include "support/gromov.hpp"
#include "support/thresholds.hpp"

namespace testing {

enum class StructureKind {
  squares,
  cosine,
  euclidean,
  manhattan,
  geodesics,
  graph,
  directed_graph,
  dense,
  asymmetric
};
inline constexpr std::array all_structure_kinds{
    StructureKind::squares,        StructureKind::cosine,    StructureKind::euclidean,
    StructureKind::manhattan,      StructureKind::geodesics, StructureKind::graph,
    StructureKind::directed_graph, StructureKind::dense,     StructureKind::asymmetric};

/// A structure whose kind is chosen at run time.
struct EitherStructure : kantor::detail::StructureBase {
  using Scalar = double;

  std::variant<MatrixXd, Eigen::SparseMatrix<double>, kantor::Distances<>, kantor::Geodesics> held;
  MatrixXd entries;

  [[nodiscard]] Eigen::Index rows() const { return entries.rows(); }
  [[nodiscard]] Eigen::Index cols() const { return entries.cols(); }
  [[nodiscard]] bool is_sparse() const {
    return std::holds_alternative<Eigen::SparseMatrix<double>>(held);
  }
  void read(kantor::detail::FunctionView<void(const kantor::detail::StructureLines&)> use) const {
    std::visit([&](const auto& form) { kantor::detail::read_structure("c", form, use); }, held);
  }
};

EitherStructure draw_structure_of(Generator& generator, StructureKind kind, int size);

/// Solves with `c1` and `c2` in place of the instance's matrices, and its cost in this form.
GromovAnswer solve_between(const GromovInstance& instance, const EitherStructure& c1,
                           const EitherStructure& c2, const AnyBackend& method = {},
                           const GromovOptions& options = {}, Form form = Form::column_major);

/// While it lives, no structure is made dense for being small, and a few points make several
/// levels.
struct AsIfUnstored {
  Lowered<int> stored{kantor::detail::tuning::most_stored_points, 0};
  Lowered<double> filled{kantor::detail::tuning::most_filled, 1};
  Lowered<int> coarsest{kantor::detail::tuning::coarsest_level, 2};
  Lowered<std::int64_t> shortlist{kantor::detail::tuning::fewest_pairs_to_shortlist, 100};
};

}  // namespace testing

CATCH_REGISTER_ENUM(testing::StructureKind, testing::StructureKind::squares,
                    testing::StructureKind::cosine, testing::StructureKind::euclidean,
                    testing::StructureKind::manhattan, testing::StructureKind::geodesics,
                    testing::StructureKind::graph, testing::StructureKind::directed_graph,
                    testing::StructureKind::dense, testing::StructureKind::asymmetric)
