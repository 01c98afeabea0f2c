#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/simplex/cells/cell.hpp"
#include "kantor/detail/simplex/cells/partition.hpp"

namespace kantor::detail {

class Decomposition {
 public:
  FlowLists lists;
  Partition partition;
  Neighbourhoods neighbourhoods;
  bool thorough = false;
  std::int64_t pivots = 0;
  void begin(int sources, int targets) {
    sources_ = sources;
    const double most = std::min(sources, targets) / tuning::first_cell;
    cells_.clear();
    if (most >= tuning::last_cells) {
      const int steps = static_cast<int>(
          std::lround(std::log(most / tuning::last_cells) / std::log(tuning::cell_growth)));
      for (int k = steps; k >= 0; --k)
        cells_.push_back(static_cast<int>(
            std::lround(tuning::last_cells *
                        std::pow(most / tuning::last_cells, k / std::max(1.0 * steps, 1.0)))));
    }
    cells_.push_back(1);
    sweep_ = 0;
    violated_ = 1;
    pivots = 0;
  }

  void run(const CostRows* cost, bool final, int threads) {
    workers_.resize(std::max<std::int64_t>(workers_.size(), threads));
    for (; sweep_ < cells_.size(); ++sweep_) sweep(cost, final, threads);
  }

 private:
  void sweep(const CostRows* cost, bool final, int threads) {
    double t0 = seconds_now();
    const int cells = cells_[sweep_];
    const Buckets<int>& members = partition.draw(cells, sweep_);
    next_.reset(lists.points(), cells);
    std::atomic<std::int64_t> violated = 0, done = 0, rounds = 0, first = 0;
    const bool prices = cells == 1 || (thorough && sweep_ >= tuning::thorough_from) ||
                        (cells_.size() - 1 - sweep_) == tuning::priced_sweep;
    const double enough = cells > 1 ? tuning::cell_violated : final ? 0 : tuning::coarse_violated;
    double t1 = seconds_now();
    parallel_for(cells, threads, [&](int c, int worker) {
      Cell& cell = workers_[worker];
      cell.open(lists, members[c], sources_);
      const auto settle = [&](bool rescan) {
        if (sweep_ > 0) done += cell.optimise();
        for (int round = 0; rescan; ++round) {
          const int found = cell.price(
              neighbourhoods, sweep_ == 0 && round == 0 ? tuning::first_share : tuning::hot_share);
          ++first;if(cells>1&&found<tuning::leave*cell.rows())break;
          const std::int64_t more = cell.optimise();
          done += more;
          if (cells == 1 && tuning::V && sources_ > tuning::V)
            printf("          %d near, %ld pivots %.3f\n", found, (long)more, seconds_now() - t0);
          if ((found <= (cells > 1 ? tuning::hot_enough : tuning::top_enough) * cell.rows() &&
               (sweep_ > 0 || round > 0)) ||
              more == 0)
            break;
        }
      };
      settle(true);
      for (int round = 0; prices; ++round) {
        const int found = cell.price(*cost, Cell::Renew::violated_rows, cells == 1 ? threads : 1);
        ++rounds;
        if (round == 0) violated += found;
        const std::int64_t more = cell.optimise();
        if (cells == 1 && tuning::V && sources_ > tuning::V)
          printf("     %d violated, %ld pivots %.3f\n", found, (long)more, seconds_now() - t0);
        done += more;
        if (found <= enough * cell.rows() || more == 0) break;
      }
      if (cells == 1 && !final) cell.price(*cost, Cell::Renew::all_rows, threads);
      next_.set_part(c, cell.close());
    });
    if (tuning::env("VV", 0) && cells < 20 && sources_ > tuning::V) {
      for (int c = 0; c < cells; c++) printf("%zu ", members[c].size());
      puts("");
    }
    if (cells == 1 && !thorough)
      thorough = violated > tuning::sweep_violated * sources_ && sources_ > 256;
    pivots += done;
    std::swap(lists, next_);
    if (tuning::V && sources_ > tuning::V) {
      long a = 0;
      for (auto& p : lists.parts()) a += p.size();
      printf(
          "  n %d cells %5d piv/n %.3f viol %.4f near %.1f rounds %.1f arcs/n %.1f  %.3f + %.3f "
          "s\n",
          sources_, cells, 1.0 * done / sources_, 1.0 * violated / sources_, 1.0 * first / cells,
          1.0 * rounds / cells, 1.0 * a / sources_, t1 - t0, seconds_now() - t1);
    }
  }

  int sources_ = 0;
  Array<int> cells_;
  int sweep_ = 0;
  double violated_ = 1;
  FlowLists next_;
  Array<Cell> workers_;
};

}  // namespace kantor::detail
