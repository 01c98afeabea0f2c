#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/gromov/implicit/sparse_joint.hpp"

namespace kantor::detail {

/// The cost weight (s[i] + t[j] + joint(i, j)). Without its few joint terms, every row would rank
/// the columns alike, so a row's best pairs are among those terms and the first columns of that
/// ranking.
class SparseGradient final : public CostRows, PairFinder {
 public:
  SparseGradient(std::shared_ptr<const SparseJoint> joint, Marginals terms, double weight)
      : CostRows(static_cast<int>(terms.source.size()), static_cast<int>(terms.target.size())),
        joint_(std::move(joint)),
        transposed_(joint_->transposed()),
        terms_(std::move(terms)),
        weight_(weight) {
    for (double& term : terms_.source) term *= weight;
    for (double& term : terms_.target) term *= weight;
  }

  void read(int first, int count, Row* out, Array<double>& buffer) const override {
    read_filled(first, count, out, buffer, [&](int i, double* values) {
      std::fill_n(values, cols(), terms_.source[i]);
      kernels().add_scaled(terms_.target.data(), 1, cols(), values);
      joint_->each_term(i, weight_, [&](int j, double term) { values[j] += term; });
    });
  }

  [[nodiscard]] double at(int i, int j) const override {
    return joint_->add_entry(i, j, weight_, terms_.source[i] + terms_.target[j]);
  }
  void gather(int i, const Array<int>& columns, double* out) const override {
    gather_from_row(i, columns, out);
  }

  void look_up(Array<Entry>& entries) const override {
    constexpr int fewest_for_a_row = 4;
    // Only the wanted columns are set and read.
    Array<double> row;
    row.resize(cols());
    for (Entry *first = entries.begin(), *end = first; first != entries.end(); first = end) {
      checkpoint();
      const int i = first->row;
      end = std::find_if(first, entries.end(), [&](const Entry& entry) { return entry.row != i; });
      const std::span wanted(first, end);
      if (wanted.size() < fewest_for_a_row) {
        for (Entry& entry : wanted) entry.cost = at(i, entry.column);
        continue;
      }
      for (const Entry& entry : wanted)
        row[entry.column] = terms_.source[i] + terms_.target[entry.column];
      joint_->each_term(i, weight_, [&](int j, double term) { row[j] += term; });
      for (Entry& entry : wanted) entry.cost = row[entry.column];
    }
  }

  [[nodiscard]] bool defies_sampling() const override { return true; }
  [[nodiscard]] const PairFinder* finder() const override { return this; }

  void find(const Query& query, Array<Worker>& workers, int threads, Visit visit) const override {
    const Array<double>& own = query.by_column ? terms_.target : terms_.source;
    const Array<double>& others = query.by_column ? terms_.source : terms_.target;
    const Ranking ranking(others, query);
    Array<Listing> listings;
    listings.resize(threads);
    constexpr int batch = 256;
    const auto size = static_cast<int>(own.size());
    parallel_for((size + batch - 1) / batch, threads, [&](int block, int worker) {
      Listing& list = listings[worker];
      list.place_of.resize(others.size());
      for (int point = block * batch; point < std::min((block + 1) * batch, size); ++point) {
        if (query.gates[point] == -infinity) continue;
        const auto cost_of = [&](int k) -> double& {
          return list.cost_of(k, own[point] + others[k]);
        };
        list.clear();
        (query.by_column ? transposed_ : *joint_)
            .each_term(point, weight_, [&](int k, double term) { cost_of(k) += term; });
        const std::int64_t full = list.partners.size() + query.wanted_of(point);
        for (int k = 0; k < ranking.size() && list.partners.size() < full; ++k)
          cost_of(ranking.partner(point, k));
        const Row row{list.costs.data(), list.partners.data(), static_cast<int>(list.costs.size())};
        if (row.size > 0 && row.range(query.prices).least < query.gates[point])
          visit(point, row, workers[worker]);
      }
    });
  }

 private:
  /// The partners that take part, by their term less their price.
  class Ranking {
   public:
    Ranking(const Array<double>& terms, const Query& query) {
      for (int k = 0; k < terms.size(); ++k) {
        if (query.prices[k] > -infinity) order_.push_back({terms[k] - query.prices[k], k});
      }
      paced_sort(order_.begin(), order_.end(), std::less{});
      if (order_.empty()) return;
      const auto [cut, last] = order_[std::min(query.wanted, size()) - 1];
      const double tie = query.ties * (std::abs(cut) + terms[last]);
      for (const auto& [value, partner] : order_) {
        first_tied_ += value < cut - tie ? 1 : 0;
        tied_ += value >= cut - tie && value <= cut + tie ? 1 : 0;
      }
      // The best pair is never passed over.
      if (first_tied_ == 0) {
        first_tied_ = 1;
        --tied_;
      }
    }

    [[nodiscard]] int size() const { return static_cast<int>(order_.size()); }

    /// Each point takes those that tie for the last wanted place in an order of its own. If all
    /// took the same few, each round of pricing would find a place for only so many points.
    [[nodiscard]] int partner(int point, int rank) const {
      const int among_tied = rank - first_tied_;
      if (among_tied < 0 || among_tied >= tied_) return order_[rank].second;
      const int offset = Random(static_cast<std::uint64_t>(point)).below(tied_);
      return order_[first_tied_ + (among_tied + offset) % tied_].second;
    }

   private:
    Array<std::pair<double, int>> order_;
    int first_tied_ = 0;
    int tied_ = 0;
  };

  /// The pairs of one point.
  struct Listing {
    Array<int> partners;
    Array<double> costs;
    /// For each partner, 1 more than its place in the list, or 0.
    Array<int> place_of;
    Pace pace;

    void clear() {
      pace.add(partners.size());
      for (const int partner : partners) place_of[partner] = 0;
      partners.clear();
      costs.clear();
    }

    /// Lists the pair, at this `cost`, unless it is there.
    double& cost_of(int partner, double cost) {
      if (place_of[partner] == 0) {
        partners.push_back(partner);
        costs.push_back(cost);
        place_of[partner] = static_cast<int>(partners.size());
      }
      return costs[place_of[partner] - 1];
    }
  };

  std::shared_ptr<const SparseJoint> joint_;
  SparseJoint transposed_;
  Marginals terms_;
  double weight_;
};

}  // namespace kantor::detail
