#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/base/pace.hpp"
#include "kantor/detail/simplex/tuning.hpp"

namespace kantor::detail {

/// The potentials of a spanning tree, in a form that moves those of a subtree in about the square
/// root of the tree's size, and still reads one at once.
///
/// A tour round the tree passes each edge twice, and lists each node at one of its visits (Tarjan,
/// "Dynamic trees as search trees via Euler tours", 1997). A subtree is a stretch of the tour, and
/// giving it another top only rotates that stretch. The tour is a list of chunks, each with an
/// offset that adds to the potentials of its nodes.
class EulerTour {
 public:
  /// What the tour lists: a node, or an edge that is passed with its arc or against it.
  enum Kind : std::uint8_t { node, forwards, backwards };
  struct Step {
    int index = 0;
    Kind kind = node;
  };

  /// Begins a tour from the root, to which all steps must then be appended. Edges are numbered
  /// below `nodes`.
  void reset(int nodes) {
    const std::int64_t steps = 3 * std::int64_t{nodes};
    capacity_ = 2 + static_cast<int>(std::max(tuning::chunk_factor * std::sqrt(nodes),
                                              4 * static_cast<double>(steps) / UINT16_MAX));
    // Between pivots, any two neighbours have more steps than fit in one chunk.
    const std::int64_t most_chunks = 2 * steps / capacity_ + 2 * most_cuts;
    paced_resize(records_, nodes);
    paced_resize(codes_, most_chunks * capacity_);
    chunks_.assign(most_chunks, {});
    offsets_.assign(most_chunks, 0);
    unused_.resize(most_chunks - 1);
    for (int k = 0; k < unused_.size(); ++k) unused_[k] = static_cast<int>(unused_.size()) - k;
    touched_.reserve(2 * most_cuts);
  }

  void append(Step step) {
    int last = chunks_[ends].previous;
    if (last == ends || chunks_[last].size == capacity_) last = add_chunk_after(last);
    Code* const code = codes(last) + chunks_[last].size++;
    *code = encode(step);
    relabel(code, 1, last, 0);
  }
  void append_node(int v, double potential) {
    records_[v].potential = potential;
    append({v, node});
  }

  [[nodiscard]] double potential(int v) const {
    const Record& record = records_[v];
    return record.potential + offsets_[record.chunks[node]];
  }

  /// Removes an edge, whose arc is `upward` or not, and adds `change` to the potentials below it.
  /// An arc of the same number and direction then joins `lowest`, in that subtree, to `new_parent`.
  /// Returns how many chunks moved.
  int exchange(int edge, bool upward, int lowest, int new_parent, double change) {
    const Step down{edge, upward ? backwards : forwards};
    const Step up{edge, upward ? forwards : backwards};
    touched_.clear();
    for (const Step step : {down, up}) {
      cut(step, 0);
      cut(step, 1);
    }
    cut({lowest, node}, 0);
    cut({new_parent, node}, 0);

    const int first = chunk_of(down);
    const int last = chunk_of(up);
    const int turn = chunk_of({lowest, node});
    if (next(first) != turn) move_before(last, next(first), previous(turn));
    move_before(chunk_of({new_parent, node}), first, last);
    const int moved = shift(next(first), previous(last), change);
    for (const int chunk : touched_) settle(chunk);
    return moved;
  }

  template <class Visit>
  void each_step(const Visit& visit) const {
    for (int chunk = next(ends); chunk != ends; chunk = next(chunk)) {
      for (int k = 0; k < chunks_[chunk].size; ++k)
        visit(decode(codes_[std::int64_t{chunk} * capacity_ + k]));
    }
  }

 private:
  /// Four times the index, plus the kind.
  using Code = std::uint32_t;
  /// The chunk that closes the list into a ring, and holds nothing.
  static constexpr int ends = 0;
  static constexpr int most_cuts = 6;

  /// Of a node, and of the edge with the same number.
  struct Record {
    double potential = 0;
    /// By kind.
    std::array<std::uint16_t, 3> chunks{};
  };
  struct Chunk {
    int previous = ends;
    int next = ends;
    /// 0 if it is not in use.
    int size = 0;
  };

  static Code encode(Step step) { return 4 * static_cast<Code>(step.index) + step.kind; }
  static Step decode(Code code) {
    return {static_cast<int>(code / 4), static_cast<Kind>(code % 4)};
  }

  [[nodiscard]] int next(int chunk) const { return chunks_[chunk].next; }
  [[nodiscard]] int previous(int chunk) const { return chunks_[chunk].previous; }
  [[nodiscard]] int chunk_of(Step step) const { return records_[step.index].chunks[step.kind]; }
  Code* codes(int chunk) { return codes_.data() + std::int64_t{chunk} * capacity_; }

  void link(int first, int second) {
    chunks_[first].next = second;
    chunks_[second].previous = first;
  }
  int add_chunk_after(int before) {
    const int chunk = unused_.pop_back();
    link(chunk, next(before));
    link(before, chunk);
    return chunk;
  }
  /// Moves the chunks from `first` to `last`.
  void move_before(int place, int first, int last) {
    link(previous(first), next(last));
    link(previous(place), first);
    link(last, place);
  }

  /// Walks from both ends at once: two chains of loads take no longer than one.
  int shift(int first, int last, double change) {
    for (int count = 2;; count += 2, first = next(first), last = previous(last)) {
      offsets_[first] += change;
      if (first == last) return count;
      offsets_[last] += change;
      if (next(first) == last) return count;
    }
  }

  void relabel(const Code* code, int count, int chunk, double change) {
    const std::array<double, 3> changes{change};
    for (const Code* const end = code + count; code != end; ++code) {
      const Step step = decode(*code);
      Record& record = records_[step.index];
      record.potential += changes[step.kind];
      record.chunks[step.kind] = static_cast<std::uint16_t>(chunk);
    }
  }

  /// Moves the last `count` steps of a chunk to the front of the next.
  void pass_forwards(int from, int count) {
    const int to = next(from);
    std::copy_backward(codes(to), codes(to) + chunks_[to].size,
                       codes(to) + chunks_[to].size + count);
    std::copy_n(codes(from) + (chunks_[from].size -= count), count, codes(to));
    chunks_[to].size += count;
    relabel(codes(to), count, to, offsets_[from] - offsets_[to]);
  }
  /// Moves the first `count` steps of a chunk to the back of the one before.
  void pass_backwards(int from, int count) {
    const int to = previous(from);
    Code* const added = codes(to) + std::exchange(chunks_[to].size, chunks_[to].size + count);
    std::copy_n(codes(from), count, added);
    std::copy_n(codes(from) + count, chunks_[from].size -= count, codes(from));
    relabel(added, count, to, offsets_[from] - offsets_[to]);
  }

  /// Makes a chunk begin `beyond` places after a step. The smaller part gets a new chunk.
  void cut(Step step, int beyond) {
    const int chunk = chunk_of(step);
    const int size = chunks_[chunk].size;
    const int front =
        beyond +
        static_cast<int>(std::find(codes(chunk), codes(chunk) + size, encode(step)) - codes(chunk));
    touched_.push_back(chunk);
    if (front == 0 || front == size) return;
    const bool front_moves = 2 * front < size;
    const int added = add_chunk_after(front_moves ? previous(chunk) : chunk);
    offsets_[added] = offsets_[chunk];
    front_moves ? pass_backwards(chunk, front) : pass_forwards(chunk, size - front);
    touched_.push_back(added);
  }

  /// Merges a chunk with the next, if they fit in one, and returns that one; or else `ends`.
  int merge(int first) {
    const int second = next(first);
    const int first_size = chunks_[first].size;
    const int second_size = chunks_[second].size;
    if (first == ends || second == ends || first_size + second_size > capacity_) return ends;
    const bool first_moves = first_size < second_size;
    first_moves ? pass_forwards(first, first_size) : pass_backwards(second, second_size);
    const int emptied = first_moves ? first : second;
    link(previous(emptied), next(emptied));
    unused_.push_back(emptied);
    return first_moves ? second : first;
  }

  void settle(int chunk) {
    if (chunks_[chunk].size == 0) return;
    for (int merged = chunk; merged != ends; merged = merge(previous(chunk))) chunk = merged;
    while (chunk != ends) chunk = merge(chunk);
  }

  int capacity_ = 0;
  Array<Record> records_;
  Array<Code> codes_;
  Array<Chunk> chunks_;
  Array<double> offsets_;
  Array<int> unused_, touched_;
};

}  // namespace kantor::detail
