#pragma once

#include "kantor/core/numeric.hpp"

namespace kantor::detail {

/// A large spanning tree seen from afar: connected patches of its nodes, which form a tree of their
/// own. Each has an offset that adds to the potentials of its nodes, so moving the potentials of a
/// subtree takes a step for each patch and not for each node.
class Patches {
 public:
  /// The patch of the root, which holds nothing else and never moves.
  static constexpr int ground = 0;

  void clear() {
    links_.assign(1, {});
    offsets_.assign(1, 0);
  }
  [[nodiscard]] int count() const { return static_cast<int>(offsets_.size()); }
  [[nodiscard]] double offset(int patch) const { return offsets_[patch]; }
  [[nodiscard]] int parent(int patch) const { return links_[patch].parent; }

  /// A new patch, with the offset of its parent.
  int add(int parent) {
    links_.push_back({});
    offsets_.push_back(offset(parent));
    attach(count() - 1, parent);
    return count() - 1;
  }

  /// Gives a patch another parent, which may be one of its descendants until that is moved too.
  void move(int patch, int parent) {
    const Links old = links_[patch];
    (old.before != none ? links_[old.before].after : links_[old.parent].child) = old.after;
    if (old.after != none) links_[old.after].before = old.before;
    attach(patch, parent);
  }

  /// Adds to the offsets of a patch and its descendants.
  void shift(int top, double change) {
    queue_.resize(offsets_.size() + 2);
    offsets_[top] += change;
    queue_[0] = links_[top].child;
    // Breadth first and without branches, so that the loads overlap.
    for (int next = 0, end = queue_[0] != none ? 1 : 0; next < end; ++next) {
      const Links& links = links_[queue_[next]];
      offsets_[queue_[next]] += change;
      queue_[end] = links.child;
      end += links.child != none ? 1 : 0;
      queue_[end] = links.after;
      end += links.after != none ? 1 : 0;
    }
  }

 private:
  static constexpr int none = -1;

  struct Links {
    int parent = none;
    int child = none;
    /// Siblings.
    int before = none;
    int after = none;
  };

  void attach(int patch, int parent) {
    const int sibling = links_[parent].child;
    links_[patch] = {.parent = parent, .child = links_[patch].child, .after = sibling};
    if (sibling != none) links_[sibling].before = patch;
    links_[parent].child = patch;
  }

  Array<Links> links_;
  Array<double> offsets_;
  Array<int> queue_;
};

}  // namespace kantor::detail
