#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "io/table.hpp"

namespace kantor::programs {

/// The mass that one source sends to `target`.
struct Move {
  Eigen::Index target = 0;
  double mass = 0;
};

/// The side whose points get values from the other.
enum class Receiver { source, target };

/// Any kind of plan, seen one row at a time, so that a lazy plan is never formed.
struct PlanRows {
  Eigen::Index rows = 0;
  Eigen::Index cols = 0;
  /// The positive entries of a row, by increasing target.
  std::function<std::vector<Move>(Eigen::Index source)> row = {};
  /// Where there are none, files and pictures count from 0.
  Names source_names = {};
  Names target_names = {};
  /// `weighted_sums`, for a plan that has a quicker way to them than its rows.
  std::function<Matrix(Receiver, const Matrix&)> product = {};
};

/// Takes over a dense or lazy plan.
template <class Plan>
[[nodiscard]] PlanRows rows_of(Plan plan) {
  const auto kept = std::make_shared<const Plan>(std::move(plan));
  PlanRows rows{kept->rows(), kept->cols(), [kept](Eigen::Index i) {
                  const auto masses = kept->row(i);
                  std::vector<Move> moves;
                  for (Eigen::Index j = 0; j < masses.size(); ++j) {
                    if (masses[j] > 0) moves.push_back({j, masses[j]});
                  }
                  return moves;
                }};
  if constexpr (requires { kept->apply(Matrix()); }) {
    rows.product = [kept](Receiver receiver, const Matrix& values) -> Matrix {
      return receiver == Receiver::source ? kept->apply(values) : kept->apply_transpose(values);
    };
  }
  return rows;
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

/// Takes over an `AnyPlan`.
template <class... Plans>
[[nodiscard]] PlanRows rows_of(std::variant<Plans...> plan) {
  return std::visit([](auto& held) { return rows_of(std::move(held)); }, plan);
}

/// Calls `visit(receiving point, giving point, mass)` for each entry.
template <class Visit>
void each_move(const PlanRows& plan, Receiver receiver, const Visit& visit) {
  for (Eigen::Index i = 0; i < plan.rows; ++i) {
    for (const Move& move : plan.row(i))
      receiver == Receiver::source ? visit(i, move.target, move.mass)
                                   : visit(move.target, i, move.mass);
  }
}

/// For each receiving point, the sum of the other side's rows of `values` times the masses that it
/// shares with them. A last column is added, with the sum of those masses.
[[nodiscard]] inline Matrix weighted_sums(const PlanRows& plan, Receiver receiver,
                                          const Matrix& values) {
  Matrix extended(values.rows(), values.cols() + 1);
  extended << values, Eigen::VectorXd::Ones(values.rows());
  if (plan.product) return plan.product(receiver, extended);
  Matrix sums = Matrix::Zero(receiver == Receiver::source ? plan.rows : plan.cols, extended.cols());
  each_move(plan, receiver, [&](Eigen::Index to, Eigen::Index from, double mass) {
    sums.row(to) += mass * extended.row(from);
  });
  return sums;
}

/// `labels_by_vote` for a plan with a `product`, which counts the votes for a few classes at a
/// time.
[[nodiscard]] inline Names labels_by_products(const PlanRows& plan, Receiver receiver,
                                              const Names& labels) {
  constexpr Eigen::Index most_classes = 32;
  std::map<std::string_view, std::vector<Eigen::Index>> members;
  for (Eigen::Index k = 0; const std::string& label : labels) members[label].push_back(k++);
  members.erase("");
  Names best(static_cast<std::size_t>(receiver == Receiver::source ? plan.rows : plan.cols));
  Eigen::VectorXd most = Eigen::VectorXd::Zero(std::ssize(best));
  while (!members.empty()) {
    Matrix ballots = Matrix::Zero(std::ssize(labels), std::min(most_classes, std::ssize(members)));
    auto named = members.begin();
    for (Eigen::Index c = 0; c < ballots.cols(); ++c, ++named) ballots(named->second, c).setOnes();
    const Matrix votes = plan.product(receiver, ballots);
    for (Eigen::Index c = 0; c < votes.cols(); ++c, members.erase(members.begin())) {
      for (Eigen::Index k = 0; k < votes.rows(); ++k) {
        if (votes(k, c) > most[k]) best[static_cast<std::size_t>(k)] = members.begin()->first;
      }
      most = most.cwiseMax(votes.col(c));
    }
  }
  return best;
}

/// The class that each point shares most mass with, or "" if it shares none with a labelled point.
/// `labels` are those of the other side.
[[nodiscard]] inline Names labels_by_vote(const PlanRows& plan, Receiver receiver,
                                          const Names& labels) {
  if (plan.product) return labels_by_products(plan, receiver, labels);
  std::vector<std::map<std::string_view, double>> votes(
      static_cast<std::size_t>(receiver == Receiver::source ? plan.rows : plan.cols));
  each_move(plan, receiver, [&](Eigen::Index to, Eigen::Index from, double mass) {
    const std::string& label = labels[static_cast<std::size_t>(from)];
    if (!label.empty()) votes[static_cast<std::size_t>(to)][label] += mass;
  });
  Names best;
  for (const auto& masses : votes) {
    const auto most = std::ranges::max_element(masses, {}, [](auto& vote) { return vote.second; });
    best.emplace_back(masses.empty() ? "" : most->first);
  }
  return best;
}

}  // namespace kantor::programs
