#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstddef>

#include "kantor/detail/base/threshold.hpp"
#include "kantor/detail/cost/cloud_rows.hpp"
#include "kantor/detail/gibbs/midpoint/factor.hpp"
#include "kantor/detail/gibbs/midpoint/survey.hpp"

namespace kantor::detail::midpoint {

/// What `CloudOperator` takes for an entry, in the time of one multiplication of a `Kernel`.
inline constexpr double work_per_float = 10;
inline constexpr double work_per_double = 24;

/// Of the kernel of a finished plan, which then has as many digits as tiles give it.
inline constexpr double plan_error = 1e-12;

/// The kernel exp((alpha - C + beta) / epsilon) for squared distances in up to three dimensions, in
/// linear time.
///
/// A Gaussian is the convolution of two narrower ones, and the trapezoid rule on a lattice gives
/// that integral to a relative error that is the same for every pair, however far apart
/// (`Resolution`). So the kernel is the product of two `Factor`s: from the columns to the nodes
/// midway to their rows, and from there to the rows. A point has some 30 nodes along each axis,
/// whatever the number of its partners. All terms are positive, so the error bound holds for each
/// entry at any potentials, where that of a fast Gauss transform is relative to the largest of all.
/// The method is ours.
class Kernel {
 public:
  /// The nodes of all patches may always take this many words, and this many for each point.
  static constexpr Threshold<double> free_words{1 << 26};
  static constexpr Threshold<double> words_per_point{160};
  /// The rival's time is multiplied by this.
  static constexpr Threshold<double> preference{1};
  /// Below this, an error would be mostly rounding.
  static constexpr double least_error = 1e-14;

  struct Cloud {
    Frame frame;
    Cells cells;
    Factor factor;
    /// By index: the size of the terms in a point's exponents.
    Array<double> sizes;
  };

  struct Request {
    double epsilon = 1;
    /// Of each row, in the L1 norm and relative to its sum.
    double error = 0;
    /// What a rival takes for an entry within a row's window, and for a row besides, in the time of
    /// one multiplication here.
    double work_per_entry = 0;
    double most_work_per_row = infinity;
    /// Whatever the error allows, an entry loses no more than exp(floor).
    double floor = 0;
  };

  /// The cost must outlive the kernel. The rows of a `transposed` one are the targets.
  Kernel(const CloudRows& cost, Orientation orientation, int threads)
      : cost_(cost), transposed_(orientation == Orientation::transposed), threads_(threads) {}

  /// As `GibbsOperator::build`. Returns false, and leaves the alphas alone, if the rival is quicker
  /// or memory is short.
  bool build(const Array<double>& beta, const Request& request, Array<double>& alpha) {
    release();
    if (!(request.error >= least_error)) return false;
    epsilon_ = request.epsilon;
    resolution_ = Resolution::of(request.error, request.floor, cost_.dimension(),
                                 transposed_ ? cost_.rows() : cost_.cols());
    if (preference() * request.most_work_per_row < 2 * patch_nodes()) return false;
    ClusterBounds bounds;
    bounds.fit(partners(), cost_.geometry(), beta.data(), threads_);
    const Survey survey = Survey::of(points(), bounds, beta.data(), epsilon_, resolution_.depth);
    const double count = 1.0 * points().size() + partners().size();
    const Budget budget{
        .work = preference() * points().size() *
                std::min(request.work_per_entry * survey.width, request.most_work_per_row),
        .words = std::min(std::max(free_words(), words_per_point() * count), most_words)};
    price_ = survey.price;
    Array<double> found;
    const bool built = arrange(survey, request.error, budget) && set_columns(beta) &&
                       set_rows(bounds, beta, alpha, found) && factorise(budget);
    if (built) alpha = std::move(found);
    if (!built) release();
    return built;
  }

  /// product = K values.
  void multiply(const double* values, double* product) {
    multiply(columns_, values, rows_, product);
  }
  /// product = K' values.
  void multiply_transposed(const double* values, double* product) {
    multiply(rows_, values, columns_, product);
  }

  [[nodiscard]] Array<double> row_sums() {
    Array<double> ones;
    ones.assign(columns_.cells.points(), 1);
    Array<double> sums;
    sums.resize(rows_.cells.points());
    multiply(ones.data(), sums.data());
    return sums;
  }

  /// About how much rounding adds to the error of a plan with these marginals, times its mass.
  [[nodiscard]] double rounding(const Array<double>& row_sums,
                                const Array<double>& column_sums) const {
    const auto dot = scaling_kernels().dot;
    return roundings * machine_epsilon *
           (dot(row_sums.data(), rows_.sizes.data(), rows_.cells.points()) +
            dot(column_sums.data(), columns_.sizes.data(), columns_.cells.points()));
  }
  /// The same for any one entry.
  [[nodiscard]] double worst_rounding() const {
    const auto largest = [](const Array<double>& sizes) {
      return *std::max_element(sizes.begin(), sizes.end());
    };
    return roundings * machine_epsilon * (largest(rows_.sizes) + largest(columns_.sizes));
  }

  [[nodiscard]] const Resolution& resolution() const { return resolution_; }
  [[nodiscard]] const Cloud& rows() const { return rows_; }
  [[nodiscard]] const Cloud& columns() const { return columns_; }
  /// What the last product spread on the nodes, in the `field_unit`, which is 1 for `row_sums`.
  [[nodiscard]] const Array<double>& field() const { return field_; }
  [[nodiscard]] double field_unit() const { return field_unit_; }
  [[nodiscard]] Position node(int k) const {
    const int nodes = BrickShape::of(cost_.dimension()).nodes();
    Position position = position_of(BrickShape::node(k % nodes));
    for (std::size_t d = 0; d < most_dimensions; ++d) position[d] += bricks_[k / nodes][d];
    return position;
  }

  void release() { rows_ = columns_ = {}; }

 private:
  struct Budget {
    double work = 0;
    double words = 0;
  };

  /// In epsilons, by how much a row's alpha may miss the least of its row.
  static constexpr double most_shortfall = 60;
  /// An exponent is rounded about this many times.
  static constexpr double roundings = 4;
  /// Nodes are numbered by `int`.
  static constexpr double most_words = 1e9;
  /// The rounding of a larger exponent would be near 1.
  static constexpr double largest_exponent = 1e14;

  [[nodiscard]] const ClusterTree& points() const {
    return transposed_ ? cost_.index(threads_).targets() : cost_.index(threads_).sources();
  }
  [[nodiscard]] const ClusterTree& partners() const {
    return transposed_ ? cost_.index(threads_).sources() : cost_.index(threads_).targets();
  }

  /// About how many there are at least.
  [[nodiscard]] double patch_nodes() const {
    constexpr double reaches_across = 2.5;
    return std::pow(reaches_across * resolution_.reach(), cost_.dimension());
  }

  /// Makes the cells, unless they must be beyond the budget.
  bool arrange(const Survey& survey, double error, const Budget& budget) {
    const double nodes = patch_nodes();
    const double spare = budget.work - nodes * (1.0 * points().size() + partners().size());
    const double most_cells = std::min(budget.words / nodes, spare / Factor::work_of(nodes, 0));
    if (!(most_cells >= 2 && std::abs(price_) < far_away)) return false;
    rows_.frame = {.centre = survey.centre,
                   .stretch = survey.stretch,
                   .spacing = std::sqrt(resolution_.rate * epsilon_ / (2 * cost_.geometry().scale)),
                   .dimension = cost_.dimension()};
    if (!(rows_.frame.spacing > least_factor && rows_.frame.spacing < largest_factor)) return false;
    if (stretching_rounds(points(), rows_.frame, error) ||
        stretching_rounds(partners(), rows_.frame.opposite(), error))
      rows_.frame.stretch = {1, 1, 1};
    columns_.frame = rows_.frame.opposite();
    std::array<bool, 2> arranged{};
    parallel_for(2, threads_, [&](int k, int /*worker*/) {
      Cloud& side = k == 0 ? rows_ : columns_;
      arranged.data()[k] = side.cells.arrange(k == 0 ? points() : partners(), side.frame,
                                              resolution_.rate, most_cells);
    });
    return arranged[0] && arranged[1] && rows_.cells.count() + columns_.cells.count() <= most_cells;
  }

  /// Whether the remainder of a far point would lose more than `error` to rounding.
  [[nodiscard]] bool stretching_rounds(const ClusterTree& tree, const Frame& frame,
                                       double error) const {
    if (frame.stretch == Position{1, 1, 1}) return false;
    double largest = 0;
    each_index(tree.size(), [&](int k) {
      largest = std::max(largest, std::abs(frame.remainder(frame.place(tree.point(k)))));
    });
    constexpr double always_allowed = 1e-10;
    return !(machine_epsilon * resolution_.rate / 2 * largest <= std::max(error, always_allowed));
  }

  /// Calls `body(cell)` on all threads.
  template <class Body>
  void each_cell(const Cells& cells, const Body& body) const {
    constexpr int batch = 16;
    parallel_for((cells.count() + batch - 1) / batch, threads_, [&](int block, int /*worker*/) {
      for (int c = block * batch; c < std::min((block + 1) * batch, cells.count()); ++c)
        body(cells[c]);
    });
  }

  [[nodiscard]] double column_potential(double beta, const Position& position) const {
    return (beta - price_) / epsilon_ - resolution_.rate / 2 * columns_.frame.remainder(position);
  }

  /// Sets a potential, and returns whether it is moderate.
  bool set_potential(Cloud& side, int place, const Position& position, double potential) const {
    side.cells.set_potential(place, potential);
    double size = std::min(std::abs(potential), largest_exponent);
    size += resolution_.rate / 2 * std::abs(side.frame.remainder(position));
    for (const double x : position) size += resolution_.rate * resolution_.reach() * std::abs(x);
    side.sizes[side.cells.index(place)] = potential > -infinity ? size : 0;
    return potential < largest_exponent;
  }

  bool set_columns(const Array<double>& beta) {
    columns_.sizes.resize(beta.size());
    std::atomic<bool> moderate = true;
    each_cell(columns_.cells, [&](const Cells::Cell& cell) {
      for (int k = cell.first; k < cell.first + cell.count; ++k) {
        const Position y = columns_.cells.position(cell, k);
        if (!set_potential(columns_, k, y, column_potential(beta[columns_.cells.index(k)], y)))
          moderate = false;
      }
    });
    return moderate;
  }

  /// A column that is the best partner of some place.
  struct Anchor {
    Position position{};
    double potential = -infinity;
  };

  [[nodiscard]] Anchor anchor_at(const Position& position, NearestPartners& nearest,
                                 const Array<double>& beta) const {
    const Row best = nearest.best(rows_.frame.point(position).data(), 1);
    if (best.size == 0) return {};
    const int j = best.columns[0];
    Position point{};
    for (int d = 0; d < cost_.dimension(); ++d)
      point.data()[d] = transposed_ ? cost_.source(j, d) : cost_.target(j, d);
    const Position y = columns_.frame.place(point.data());
    return {y, column_potential(beta[j], y)};
  }

  /// The best partners of a cell's corners, or none if they may be far worse than its points' own.
  void find_anchors(const Cells::Cell& cell, NearestPartners& nearest, const Array<double>& beta,
                    Array<Anchor>& anchors) const {
    const unsigned corners = 1U << static_cast<unsigned>(cost_.dimension());
    anchors.clear();
    for (unsigned corner = 0; corner < corners && cell.count > static_cast<int>(corners);
         ++corner) {
      Position x = cell.centre;
      for (std::size_t d = 0; d < most_dimensions; ++d)
        x[d] += (corner >> d & 1U) != 0 ? cell.half[d] : -cell.half[d];
      anchors.push_back(anchor_at(x, nearest, beta));
    }
    // A row's best exponent, less a common square, is convex. So it is below the interpolation of
    // the corners, and that exceeds the anchors' planes by no more than they tilt apart.
    double shortfall = 0;
    for (const Anchor& anchor : anchors) {
      double tilt = 0;
      for (std::size_t d = 0; d < most_dimensions; ++d)
        tilt +=
            resolution_.rate * cell.half[d] * std::abs(anchor.position[d] - anchors[0].position[d]);
      shortfall = std::max(shortfall, tilt);
    }
    if (shortfall > most_shortfall) anchors.clear();
  }

  /// Gives each row a potential at which an entry of it is 1, and none is above
  /// exp(most_shortfall).
  bool set_rows(const ClusterBounds& bounds, const Array<double>& beta, const Array<double>& alpha,
                Array<double>& found) {
    found = alpha;
    rows_.sizes.resize(alpha.size());
    std::atomic<bool> moderate = true;
    const double rate = resolution_.rate / 2;
    each_cell(rows_.cells, [&](const Cells::Cell& cell) {
      NearestPartners nearest(bounds);
      Array<Anchor> anchors;
      find_anchors(cell, nearest, beta, anchors);
      for (int k = cell.first; k < cell.first + cell.count; ++k) {
        const int i = rows_.cells.index(k);
        const Position x = rows_.cells.position(cell, k);
        if (alpha[i] == infinity) {
          set_potential(rows_, k, x, -infinity);
          continue;
        }
        const auto against = [&](const Anchor& y) {
          return rate * squared_distance(x, y.position) - y.potential;
        };
        double potential = anchors.empty() ? against(anchor_at(x, nearest, beta)) : infinity;
        for (const Anchor& anchor : anchors) potential = std::min(potential, against(anchor));
        if (!set_potential(rows_, k, x, potential)) moderate = false;
        found[i] = epsilon_ * (potential + rate * rows_.frame.remainder(x)) +
                   (cost_.geometry().offset - price_);
      }
    });
    return moderate;
  }

  bool factorise(const Budget& budget) {
    Support support;
    if (!SupportSearch(rows_.cells, columns_.cells, resolution_)
             .find(budget.words, threads_, support))
      return false;
    // Each node has its height and its sum.
    Budget needed{.work = 0, .words = 2 * static_cast<double>(support.heights.size())};
    for (std::size_t k = 0; k < 2; ++k) {
      for (const Contact& contact : support.contacts[k]) {
        const double nodes = contact.strips() * strip_width;
        needed.words += nodes;
        needed.work +=
            Factor::work_of(nodes, (k == 0 ? rows_ : columns_).cells[contact.cell].count);
      }
    }
    if (needed.words > budget.words || needed.work > budget.work) return false;
    bricks_ = support.bricks;
    field_.resize(support.heights.size());
    rows_.factor.build(rows_.cells, support, support.contacts[0], resolution_,
                       {1, resolution_.log_volume()}, threads_);
    columns_.factor.build(columns_.cells, support, support.contacts[1], resolution_, {-1, 0},
                          threads_);
    return true;
  }

  void multiply(Cloud& from, const double* values, Cloud& to, double* product) {
    field_unit_ = binary_unit(values, from.cells.points());
    std::fill(field_.begin(), field_.end(), 0.0);
    from.factor.spread(values, field_unit_, field_);
    to.factor.gather(field_, field_unit_, product);
  }

  const CloudRows& cost_;
  bool transposed_;
  int threads_;
  double epsilon_ = 1;
  /// Taken off every beta, so that a common constant costs no digits.
  double price_ = 0;
  Resolution resolution_;
  Cloud rows_, columns_;
  Array<Node> bricks_;
  Array<double> field_;
  double field_unit_ = 1;
};

}  // namespace kantor::detail::midpoint
