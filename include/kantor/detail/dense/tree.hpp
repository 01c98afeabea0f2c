#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "kantor/detail/dense/search.hpp"

namespace kantor::detail::dense {

/// A spanning tree of a few hundred nodes: the rows of a table, and then its columns. Each node
/// keeps its subtree as a set of bits, so that a pivot touches only the nodes on its cycle.
class Tree {
 public:
  static constexpr int none = -1;

  /// Begins an empty tree.
  void open(int rows, int cols) {
    rows_ = rows;
    const int nodes = rows + cols;
    row_words_ = words_for(rows);
    words_ = row_words_ + words_for(cols);
    nodes_.assign(nodes, {});
    sets_.assign(std::int64_t{nodes + 1} * words_, 0);
    for (int v = 0; v < nodes; ++v) {
      const int bit = bit_of(v);
      set(v)[bit / word_bits] = Word{1} << bit % word_bits;
    }
    fill_padded(urgencies_, nodes, 0, 0);
    if (steepness_.size() != nodes + 1) {
      steepness_.assign(nodes + 1, 0);
      for (int size = 1; size < nodes; ++size)
        steepness_[size] = 1 / std::sqrt(size * (nodes - size));
    }
    order_.clear();
    order_.reserve(nodes);
  }

  /// The first node is the root, whose parent is `none`. Parents come before their children.
  void attach(int v, int parent) {
    nodes_[v].parent = parent;
    order_.push_back(v);
  }

  /// Once all nodes are attached.
  void complete() {
    for (int k = nodes() - 1; k > 0; --k) {
      const int v = order_[k];
      include(parent(v), set(v), nodes_[v].size, 0);
    }
  }

  /// Finds the flows for these weights of the rows and of the columns. The tree must be sorted.
  void weigh(const double* a, const double* b) {
    double total = 0;
    for (int v = 0; v < nodes(); ++v) {
      nodes_[v].excess = v < rows_ ? a[v] : -b[v - rows_];
      total += std::abs(nodes_[v].excess);
    }
    slack_ = sum_rounding * total;
    for (int k = nodes() - 1; k > 0; --k)
      nodes_[parent(order_[k])].excess += nodes_[order_[k]].excess;
    for (int v = 0; v < nodes(); ++v) rate(v);
  }

  [[nodiscard]] bool has_shape(int rows, int cols) const {
    return rows_ == rows && nodes() == rows + cols;
  }
  /// The row and the column of the pair above a node.
  [[nodiscard]] std::pair<int, int> pair_above(int v) const {
    return {std::min(v, parent(v)), std::max(v, parent(v)) - rows_};
  }
  [[nodiscard]] int nodes() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] int parent(int v) const { return nodes_[v].parent; }
  [[nodiscard]] int size(int v) const { return nodes_[v].size; }
  /// For each node, how much the pair above it should leave: negative if its flow is.
  [[nodiscard]] const double* urgencies() const { return urgencies_.data(); }
  [[nodiscard]] int negative_flows() const {
    const auto negative = [](double urgency) { return urgency < 0; };
    return static_cast<int>(std::count_if(urgencies_.begin(), urgencies_.end(), negative));
  }

  /// Writes the rows (side 0) or the columns that are in the subtree of v, or else those outside
  /// it, and returns their number.
  int list(int v, bool inside, std::size_t side, int* out) {
    const int first = side == 0 ? 0 : row_words_;
    const int end = side == 0 ? row_words_ : words_;
    const Word* const own = set(v);
    const Word* const all = set(order_[0]);
    int count = 0;
    for (int w = first; w < end; ++w) {
      for (Word bits = inside ? own[w] : own[w] ^ all[w]; bits != 0; bits &= bits - 1)
        out[count++] = (w - first) * word_bits + std::countr_zero(bits);
    }
    return count;
  }

  /// Cuts off the subtree of `top`, and hangs it by its node `inner` below `outer`.
  void move_subtree(int top, int inner, int outer) {
    const Node moved = nodes_[top];
    Word* const members = set(nodes());
    std::copy_n(set(top), words_, members);
    int apex = moved.parent;
    for (; !contains(apex, outer); apex = parent(apex)) {
      include(apex, members, -moved.size, -moved.excess);
      rate(apex);
    }
    for (int v = outer; v != apex; v = parent(v)) {
      include(v, members, moved.size, moved.excess);
      rate(v);
    }
    // Each node from `inner` up to `top` keeps all but the old subtree of the one below it. So its
    // set is that one's complement, and `members` carries the complements up.
    Node next{.excess = moved.excess, .parent = outer, .size = moved.size};
    const Word* const whole = set(top);
    for (int v = inner;;) {
      const Node old = std::exchange(nodes_[v], next);
      rate(v);
      Word* const own = set(v);
      for (int w = 0; w < words_; ++w) members[w] = whole[w] ^ std::exchange(own[w], members[w]);
      if (v == top) break;
      next = {.excess = moved.excess - old.excess, .parent = v, .size = moved.size - old.size};
      v = old.parent;
    }
  }

  /// The nodes, with each parent before its children. Pivots spoil that until the next `sort`.
  [[nodiscard]] const Array<int>& order() const { return order_; }
  void sort() {
    starts_.assign(nodes() + 1, 0);
    for (const Node& node : nodes_) ++starts_[nodes() - node.size + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (int v = 0; v < nodes(); ++v) order_[starts_[nodes() - size(v)]++] = v;
  }

 private:
  using Word = std::uint64_t;
  static constexpr int word_bits = 64;

  struct Node {
    /// The weights of the rows in its subtree, less those of the columns.
    double excess = 0;
    int parent = none;
    int size = 1;
  };

  static int words_for(int count) { return (count + word_bits - 1) / word_bits; }
  /// The columns begin a word of their own.
  [[nodiscard]] int bit_of(int v) const {
    return v < rows_ ? v : v - rows_ + row_words_ * word_bits;
  }
  Word* set(int v) { return sets_.data() + std::ptrdiff_t{v} * words_; }
  bool contains(int top, int v) {
    const auto bit = static_cast<unsigned>(bit_of(v));
    return (set(top)[bit / word_bits] >> bit % word_bits & 1U) != 0;
  }

  /// Adds some nodes to the subtree of v, or with a negative size takes them out.
  void include(int v, const Word* members, int size, double excess) {
    Word* const own = set(v);
    for (int w = 0; w < words_; ++w) own[w] ^= members[w];
    nodes_[v].size += size;
    nodes_[v].excess += excess;
  }

  /// The steepest-edge rule: the flow, over the length of the move that the potentials would make.
  void rate(int v) {
    const Node& node = nodes_[v];
    const double sign = 2 * static_cast<int>(v < rows_) - 1;
    urgencies_[v] = (sign * node.excess + slack_) * steepness_[node.size];
  }

  int rows_ = 0;
  int row_words_ = 0;
  int words_ = 0;
  /// A flow that is negative by less than this is rounding error.
  double slack_ = 0;
  Array<Node> nodes_;
  /// That of each node, and a spare one.
  Array<Word> sets_;
  Array<double> urgencies_, steepness_;
  Array<int> order_, starts_;
};

}  // namespace kantor::detail::dense
