#pragma once

#include <algorithm>
#include <cstdint>

#include "kantor/detail/base/crew.hpp"
#include "kantor/detail/pricing/row_search.hpp"

namespace kantor::detail {

/// The answer to a `PairFinder::Query`, of which each process of a crew finds a stretch.
class PooledPairs {
 public:
  /// The query must outlive this.
  PooledPairs(const PairFinder::Query& query, Stretch own) : query_(query), own_(own) {
    sizes_.assign(own.size(), 0);
    starts_.assign(1, 0);
    for (int point = own.first; point < own.end; ++point)
      starts_.push_back(starts_.end()[-1] + RowSearch::capacity(query.wanted_of(point)));
    partners_.resize(starts_.end()[-1]);
    costs_.resize(partners_.size());
  }

  /// Keeps the best of a point's pairs. Threads may call this for different points.
  void keep(int point, const Row& pairs, Worker& worker) {
    RowSearch search(pairs, query_.prices, query_.wanted_of(point), worker);
    if (!(search.least() < query_.gates[point])) return;
    const int k = point - own_.first;
    search.take_best(infinity, point, nullptr, [&](int partner, double cost) {
      partners_[starts_[k] + sizes_[k]] = partner;
      costs_[starts_[k] + sizes_[k]++] = cost;
    });
  }

  /// Visits what all the processes have kept.
  void visit_all(const Crew& crew, Worker& worker, PairFinder::Visit visit) {
    close_gaps();
    crew.pool(sizes_);
    crew.pool(partners_);
    crew.pool(costs_);
    std::int64_t start = 0;
    Pace pace;
    for (int point = 0; point < sizes_.size(); start += sizes_[point++]) {
      pace.add(sizes_[point]);
      if (sizes_[point] > 0)
        visit(point, {costs_.data() + start, partners_.data() + start, sizes_[point]}, worker);
    }
  }

 private:
  void close_gaps() {
    std::int64_t end = 0;
    for (int k = 0; k < own_.size(); ++k) {
      for (std::int64_t from = starts_[k]; from < starts_[k] + sizes_[k]; ++from, ++end) {
        partners_[end] = partners_[from];
        costs_[end] = costs_[from];
      }
    }
    partners_.resize(end);
    costs_.resize(end);
  }

  const PairFinder::Query& query_;
  Stretch own_;
  Array<std::int64_t> starts_;
  Array<int> sizes_, partners_;
  Array<double> costs_;
};

}  // namespace kantor::detail
