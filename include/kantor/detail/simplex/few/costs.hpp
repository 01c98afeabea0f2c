#pragma once

#include <algorithm>
#include <cstdint>

#include "kantor/detail/base/parallel.hpp"
#include "kantor/detail/cost/cloud_rows.hpp"

namespace kantor::detail::few {

/// One of the many points, in a sample where it stands for `multiple` points like itself.
struct Member {
  int point = 0;
  /// The node that supplies it; negative if none can.
  int owner = -1;
  double multiple = 1;
};

/// A lopsided cost as its longer side sees it: each of the many points has a vector of its costs to
/// the few, whether those are the rows or the columns. A forbidden pair costs infinity.
class Costs {
 public:
  /// A pass has at most this many blocks, which depend on the number of members alone.
  static constexpr int most_blocks = 32;

  /// The cost must outlive this.
  Costs(const CostRows& cost, int threads)
      : cost_(cost),
        few_(std::min(cost.rows(), cost.cols())),
        stride_(whole_panels(few_)),
        threads_(threads) {
    workers_.resize(threads);
    if (cost.cloud() != nullptr) {
      make_panels();
    } else if (few_are_rows() && cost.resident()) {
      find_rows_in_place();
    }
  }

  [[nodiscard]] int few() const { return few_; }
  [[nodiscard]] bool few_are_rows() const { return few_ == cost_.rows(); }

  /// Calls `visit(k, costs, block)` for each member k, on threads, and in order within each block.
  /// The members' points must be increasing.
  template <class Visit>
  void each(const Array<Member>& members, const Visit& visit) {
    const int size = static_cast<int>(members.size());
    const int stretch = (size / (most_blocks * tile_points) + 1) * tile_points;
    const int threads = threads_for(std::int64_t{size} * stride_, threads_);
    parallel_for((size + stretch - 1) / stretch, threads, [&](int block, int thread) {
      Worker& worker = workers_[thread];
      const int end = std::min(size, (block + 1) * stretch);
      for (int first = block * stretch; first < end; first += tile_points) {
        checkpoint();
        const int count = std::min(tile_points, end - first);
        worker.indices.resize(count);
        for (int k = 0; k < count; ++k) worker.indices[k] = members[first + k].point;
        read_tile(worker);
        for (int k = 0; k < count; ++k) visit(first + k, worker.tile.data() + k * stride_, block);
      }
    });
  }

 private:
  static constexpr int tile_points = 64;

  void make_panels() {
    const CloudRows& cloud = *cost_.cloud();
    panels_.assign(std::int64_t{stride_} * cloud.dimension(), 0);
    const auto coordinate = [&](int i, int d) {
      return few_are_rows() ? cloud.source(i, d) : cloud.target(i, d);
    };
    fill_panels(few_, cloud.dimension(), coordinate, panels_);
  }

  /// Rows that need no buffer stay valid as long as the cost.
  void find_rows_in_place() {
    Array<double> buffer;
    rows_.resize(few_);
    for (int i = 0; i < few_ && buffer.empty(); ++i) cost_.read(i, 1, &rows_[i], buffer);
    if (!buffer.empty()) rows_.clear();
  }

  /// Puts the vectors of the points in `worker.indices` into `worker.tile`, `stride_` apart.
  [[gnu::noinline]] void read_tile(Worker& worker) const {
    worker.tile.resize(worker.indices.size() * stride_);
    if (cost_.cloud() != nullptr) return compute_tile(worker);
    if (!few_are_rows()) return copy_rows(worker);
    for (int i = 0; i < few_; ++i) rows_.empty() ? gather(i, worker) : pick(i, worker);
  }

  /// Every metric is symmetric to the last bit, so the few may always be the kernel's targets.
  void compute_tile(Worker& worker) const {
    const CloudRows& cloud = *cost_.cloud();
    const int count = static_cast<int>(worker.indices.size());
    worker.values.resize(std::int64_t{count} * cloud.dimension());
    double* x = worker.values.data();
    for (const int j : worker.indices) {
      for (int d = 0; d < cloud.dimension(); ++d)
        *x++ = few_are_rows() ? cloud.target(j, d) : cloud.source(j, d);
    }
    distance_kernels().distances(cloud.geometry(), worker.values.data(), count, panels_.data(),
                                 stride_ / panel_width, worker.tile.data(), stride_);
  }

  void copy_rows(Worker& worker) const {
    double* out = worker.tile.data();
    for (const int j : worker.indices) {
      Row row;
      cost_.read(j, 1, &row, worker.values);
      if (row.columns == nullptr) {
        std::copy_n(row.values, few_, out);
      } else {
        std::fill_n(out, few_, infinity);
        for (int k = 0; k < row.size; ++k) out[row.columns[k]] = row.values[k];
      }
      out += stride_;
    }
  }

  void gather(int i, Worker& worker) const {
    worker.values.resize(worker.indices.size());
    cost_.gather(i, worker.indices, worker.values.data());
    for (int k = 0; k < worker.values.size(); ++k) worker.tile[k * stride_ + i] = worker.values[k];
  }

  void pick(int i, Worker& worker) const {
    const Row& row = rows_[i];
    const int count = static_cast<int>(worker.indices.size());
    const int* const points = worker.indices.data();
    double* const out = worker.tile.data() + i;
    if (row.columns == nullptr) {
      for (int k = 0; k < count; ++k) out[k * stride_] = row.values[points[k]];
      return;
    }
    const int* const end = row.columns + row.size;
    const int* next = std::lower_bound(row.columns, end, points[0]);
    for (int k = 0; k < count; ++k) {
      while (next != end && *next < points[k]) ++next;
      out[k * stride_] =
          next != end && *next == points[k] ? row.values[next - row.columns] : infinity;
    }
  }

  const CostRows& cost_;
  int few_;
  int stride_;
  int threads_;
  Array<Worker> workers_;
  /// The few points of a cloud, as the distance kernels want them.
  Array<double> panels_;
  /// The rows of the few, if they can be read in place.
  Array<Row> rows_;
};

}  // namespace kantor::detail::few
