#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/gromov/field.hpp"
#include "kantor/gromov/structure.hpp"
#include "kantor/kernels/parallel.hpp"

namespace kantor::detail {

/// `LossTensor` for a custom loss, of which nothing is known: n m evaluations for each link.
class PlainTensor {
 public:
  void bind(const StructurePair& structures, int threads) {
    pair_ = &structures;
    threads_ = threads;
  }

  void add(const Links& links, Field& field) {
    const int n = pair_->first.size();
    const int m = pair_->second.size();
    // A block's rows of the field stay in the cache while all the links go by.
    constexpr int block_rows = 16;
    const int threads = threads_for(links.size() * field.entries(), threads_);
    workers_.resize(threads);
    parallel_for((n + block_rows - 1) / block_rows, threads, [&](int block, int worker) {
      for (int direction = 0; direction < pair_->directions(); ++direction) {
        for (const Link& link : links) {
          const double* x =
              line_of(pair_->first.lines(direction), link.source, workers_[worker].tile);
          const double* y =
              line_of(pair_->second.lines(direction), link.target, workers_[worker].values);
          const double mass = pair_->direction_weight() * link.mass;
          for (int i = block * block_rows; i < std::min((block + 1) * block_rows, n); ++i) {
            double* const row = field.joint() + std::int64_t{i} * m;
            const double greatest =
                LossAccess::add_row(*pair_->custom, pair_->reversed, x[i], y, m, mass, row);
            field.source.blur[i] += std::abs(mass) * greatest;
          }
        }
      }
    });
  }

  /// Adds the field of a row-major matrix.
  void add(const double* plan, Field& field) {
    for (int i = 0; i < pair_->first.size(); ++i) {
      row_.clear();
      for (int j = 0; j < pair_->second.size(); ++j, ++plan) {
        if (*plan != 0) row_.push_back({i, j, *plan});
      }
      add(row_, field);
    }
  }

 private:
  const StructurePair* pair_ = nullptr;
  int threads_ = 1;
  Array<Worker> workers_;
  Links row_;
};

}  // namespace kantor::detail
