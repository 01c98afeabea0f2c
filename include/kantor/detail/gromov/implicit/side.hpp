#pragma once

#include <optional>

#include "kantor/detail/gromov/implicit/embedding.hpp"
#include "kantor/detail/gromov/implicit/levels.hpp"
#include "kantor/detail/gromov/implicit/whole_lines.hpp"

namespace kantor::detail {

/// A caller's structure in the form in which an implicit model holds it.
class ImplicitSide {
 public:
  using Kind = StructureLines::Kind;

  /// Checks the entries, but leaves the work to `prepare`. `name` is the argument's, and the other
  /// arguments must outlive this.
  ImplicitSide(const char* name, const StructureLines& lines, const MarginalConstraint& side)
      : name_(name), lines_(&lines), whole_(lines), shares_(shares_of_carriers(side)) {
    if (lines.kind == Kind::dense || lines.kind == Kind::sparse) stored_.emplace(name, lines);
  }

  [[nodiscard]] int size() const { return lines_->size(); }
  [[nodiscard]] bool symmetric() const {
    return stored_ ? stored_->symmetric() : &lines_->rows == &lines_->columns;
  }
  /// Whether it will have a low rank.
  [[nodiscard]] bool thin() const { return symmetric() && (!stored_ || small()); }
  [[nodiscard]] bool sparse() const { return lines_->kind == Kind::sparse; }
  [[nodiscard]] bool directed_paths() const { return lines_->kind == Kind::paths && !symmetric(); }

  /// The share of the entries that its lines hold.
  [[nodiscard]] double filled() const {
    return static_cast<double>(lines_->rows.entries()) / size() / size();
  }
  [[nodiscard]] Array<double> diagonal() const {
    Array<double> entries;
    entries.resize(size());
    for (int i = 0; i < size() && stored_; ++i) entries[i] = stored_->at(i, i);
    return entries;
  }

  /// Factorises it, if it is `thin`.
  void prepare() {
    if (!thin()) return;
    if (has_few_coordinates() && geometry().form == Geometry::Form::squares) {
      low_rank_.emplace(factorise_points());
    } else {
      embedded_ = !small();
      low_rank_.emplace(embedded_ ? embed(whole_, shares_) : factorise_whole(whole_));
    }
    if (!(low_rank_->unit() <= largest_factor))
      reject(name_, " has entries of about ", low_rank_->unit(), ", but they ", entry_range);
  }

  // These are for a side that has been prepared.

  [[nodiscard]] const StructureOperator& structure() const {
    return low_rank_ ? static_cast<const StructureOperator&>(*low_rank_) : *stored_;
  }
  /// Null if the structure is the stored one.
  [[nodiscard]] const LowRankStructure* low_rank() const {
    return low_rank_ ? &*low_rank_ : nullptr;
  }
  /// Whether the structure is only near the true one.
  [[nodiscard]] bool embedded() const { return embedded_; }
  [[nodiscard]] const WholeLines& true_lines() const { return whole_; }

  Outline outline() {
    if (!low_rank_) {
      if (!frame_) frame_.emplace(sketch(*stored_, shares_));
      return {*frame_, *frame_};
    }
    if (!frame_ && embedded_ && has_few_coordinates()) frame_.emplace(factorise_points());
    return {*low_rank_, frame_ ? *frame_ : *low_rank_};
  }

 private:
  [[nodiscard]] bool small() const { return lines_->size() <= tuning::most_exact_axes(); }
  [[nodiscard]] bool has_few_coordinates() const {
    return lines_->kind == Kind::points && lines_->rows.dimension() <= tuning::most_exact_axes();
  }
  [[nodiscard]] const Geometry& geometry() const { return lines_->rows.cloud()->geometry(); }
  [[nodiscard]] LowRankStructure factorise_points() const {
    return factorise_squares(lines_->rows.cloud()->sources(), lines_->unit / geometry().scale,
                             shares_);
  }

  const char* name_;
  const StructureLines* lines_;
  WholeLines whole_;
  Array<double> shares_;
  std::optional<StoredStructure> stored_;
  std::optional<LowRankStructure> low_rank_, frame_;
  bool embedded_ = false;
};

}  // namespace kantor::detail
