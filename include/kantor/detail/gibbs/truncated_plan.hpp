#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/cost/rows.hpp"
#include "kantor/detail/simd/kernels.hpp"

namespace kantor::detail {

/// A plan in O(n + m) entries: each row's most important, however weak, and a few drawn to stand
/// for all the others.
///
/// An entry's importance is its share of its row plus its share of its column. So a light target
/// keeps its link to a heavy source, whose row has room in proportion to the targets that it feeds.
class TruncatedPlan {
 public:
  struct Entry {
    int column = 0;
    double mass = 0;
  };

  /// Empties the plan. Rows will keep their `kept` largest entries.
  void clear(int rows, int kept) {
    column_weights_.clear();
    lay_out(rows, kept, [&](int /*i*/) { return kept; });
  }

  /// Empties the plan. Row i, which sums to `row_sums[i]`, feeds `fed[i]` targets: that is the sum
  /// of its entries times `column_weights`, the reciprocals of the columns' sums.
  void clear(const Array<double>& row_sums, const Array<double>& fed,
             const Array<double>& column_weights) {
    row_sums_ = row_sums;
    column_weights_ = column_weights;
    const auto columns = static_cast<double>(column_weights.size());
    const auto kept_for = [&](double targets) {
      return static_cast<int>(std::min(kept_per_point * (1 + targets) + 0.5, columns));
    };
    const auto rows = static_cast<int>(fed.size());
    lay_out(rows, kept_for(columns / std::max(rows, 1)), [&](int i) { return kept_for(fed[i]); });
  }

  /// Empties the plan, and makes it like `count` rows of `whole` from `first` on.
  void clear_as_part(const TruncatedPlan& whole, int first, int count) {
    column_weights_ = whole.column_weights_;
    row_sums_.resize(weighted() ? count : 0);
    for (int i = 0; i < row_sums_.size(); ++i) row_sums_[i] = whole.row_sums_[first + i];
    lay_out(count, whole.kept(), [&](int i) { return whole.kept_[first + i]; });
  }

  /// What a row of average importance keeps.
  [[nodiscard]] int kept() const { return usually_kept_; }
  /// The rows, one after another.
  [[nodiscard]] Entry* data() { return entries_.data(); }
  [[nodiscard]] std::int64_t entries_before(int i) const { return starts_[i]; }
  /// Unused entries have no mass.
  [[nodiscard]] std::span<const Entry> row(int i) const {
    return {entries_.data() + starts_[i], entries_.data() + starts_[i + 1]};
  }

  /// Truncates row i, which is u * kernel * v. Different rows may be set on different threads.
  void set_row(int i, double u, const Row& kernel, const Array<double>& v, Array<double>& scratch) {
    if (kernel.size == 0) return;
    const int kept = kept_[i];
    const int chunks = (kernel.size + chunk - 1) / chunk;
    const std::ptrdiff_t room = std::ptrdiff_t{chunks} * (chunk + 3) + std::ptrdiff_t{kept} * chunk;
    if (scratch.size() < room) scratch.resize(room);
    // Importance over mass, times the row's sum.
    const double row_sum = weighted() ? row_sums_[i] : 0;
    const auto weight = [&](int j) { return row_sum > 0 ? 1 + row_sum * column_weights_[j] : 1; };
    double* const scores = scratch.data();
    for (int k = 0; k < kernel.size; ++k) {
      const int j = kernel.column(k);
      scores[k] = u * kernel.values[k] * v[j] * weight(j);
    }
    double* const peaks = scores + std::ptrdiff_t{chunks} * chunk;
    double* const sums = peaks + chunks;
    std::fill(scores + kernel.size, peaks, 0.0);
    for (int c = 0; c < chunks; ++c) summarise(scores + c * chunk, peaks[c], sums[c]);
    const double least_kept = kth_largest(scores, peaks, chunks, kept, sums + chunks);

    Entry* out = entries_.data() + starts_[i];
    Entry* const end = entries_.data() + starts_[i + 1];
    const auto put = [&](int k, double score) {
      *out++ = {kernel.column(k), score / weight(kernel.column(k))};
    };
    double rest = 0;
    for (int c = 0; c < chunks; ++c) {
      if (peaks[c] > least_kept) {
        for (int k = c * chunk; k < (c + 1) * chunk; ++k) {
          if (scores[k] > least_kept && out != end) put(k, std::exchange(scores[k], 0));
        }
        summarise(scores + c * chunk, peaks[c], sums[c]);
      }
      rest += sums[c];
    }
    const double share = rest / static_cast<double>(end - out);
    double due = share * Random(static_cast<std::uint64_t>(i)).unit();
    for (int c = 0; c < chunks && share > 0; ++c) {
      if (due >= sums[c]) {
        due -= sums[c];
        continue;
      }
      for (int k = c * chunk; k < std::min((c + 1) * chunk, kernel.size); ++k) {
        for (due -= scores[k]; due < 0 && out != end; due += share) put(k, share);
      }
    }
  }

 private:
  static constexpr double kept_per_point = 4;
  /// A row is searched in chunks of this many scores, most of which only count by their sum.
  static constexpr int chunk = 8;

  static void summarise(const double* s, double& peak, double& sum) {
    peak = std::max(std::max(std::max(s[0], s[1]), std::max(s[2], s[3])),
                    std::max(std::max(s[4], s[5]), std::max(s[6], s[7])));
    sum = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
  }

  /// The k-th largest score, or 0 if there are fewer. It is at least the k-th largest peak, which
  /// only the scores of under k chunks exceed.
  static double kth_largest(const double* scores, const double* peaks, int chunks, int k,
                            double* scratch) {
    double bound = 0;
    if (chunks > k) {
      for (int c = 0; c < chunks; ++c) scratch[c] = peaks[c] > 0 ? -peaks[c] : 0;
      bound = -kernels().kth_least(scratch, chunks, k);
    }
    int count = 0;
    for (int c = 0; c < chunks; ++c) {
      if (!(peaks[c] > bound)) continue;
      for (int s = c * chunk; s < (c + 1) * chunk; ++s) {
        scratch[count] = -scores[s];
        count += scores[s] > bound ? 1 : 0;
      }
    }
    return count < k ? bound : -kernels().kth_least(scratch, count, k);
  }

  [[nodiscard]] bool weighted() const { return !column_weights_.empty(); }

  /// A row draws half as many entries as it keeps.
  void lay_out(int rows, int usually_kept, FunctionView<int(int)> kept_by) {
    usually_kept_ = usually_kept;
    kept_.resize(rows);
    starts_.assign(std::int64_t{rows} + 1, 0);
    for (int i = 0; i < rows; ++i) {
      kept_[i] = kept_by(i);
      starts_[i + 1] = starts_[i] + kept_[i] + kept_[i] / 2;
    }
    entries_.clear();
    paced_resize(entries_, starts_[rows]);
  }

  int usually_kept_ = 0;
  Array<int> kept_;
  Array<std::int64_t> starts_;
  Array<Entry> entries_;
  /// Without column weights, entries count by their mass.
  Array<double> row_sums_, column_weights_;
};

}  // namespace kantor::detail
