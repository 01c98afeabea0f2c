#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "io/names.hpp"

namespace kantor::programs {

/// The mass that one source sends to `target`.
struct Move {
  Eigen::Index target = 0;
  double mass = 0;
};

/// Any kind of plan, seen one row at a time, so that a lazy plan is never formed.
struct PlanRows {
  Eigen::Index rows = 0;
  Eigen::Index cols = 0;
  /// The positive entries of a row, by increasing target.
  std::function<std::vector<Move>(Eigen::Index source)> row = {};
  /// Where there are none, files and pictures count from 0.
  Names source_names = {};
  Names target_names = {};
};

/// Takes over a dense or lazy plan.
template <class Plan>
[[nodiscard]] PlanRows rows_of(Plan plan) {
  const auto kept = std::make_shared<const Plan>(std::move(plan));
  return {kept->rows(), kept->cols(), [kept](Eigen::Index i) {
            const auto masses = kept->row(i);
            std::vector<Move> moves;
            for (Eigen::Index j = 0; j < masses.size(); ++j) {
              if (masses[j] > 0) moves.push_back({j, masses[j]});
            }
            return moves;
          }};
}

[[nodiscard]] inline PlanRows rows_of(const Eigen::SparseMatrix<double>& plan) {
  using ByRow = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  const auto kept = std::make_shared<const ByRow>(plan);
  return {kept->rows(), kept->cols(), [kept](Eigen::Index i) {
            std::vector<Move> moves;
            for (ByRow::InnerIterator entry(*kept, i); entry; ++entry) {
              if (entry.value() > 0) moves.push_back({entry.col(), entry.value()});
            }
            return moves;
          }};
}

}  // namespace kantor::programs
