#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>

#include "kantor/detail/cost/expanded_tiles.hpp"
#include "kantor/detail/gibbs/kernel.hpp"
#include "kantor/detail/gibbs/product_check.hpp"
#include "kantor/detail/gibbs/product_tiles.hpp"
#include "kantor/detail/gibbs/row.hpp"

namespace kantor::detail {

/// As `GibbsKernel`, for clouds that are too large for their kernel to be stored. Tiles leave out
/// the clusters whose entries are proven to be below the floor.
class CloudKernel {
 public:
  using Tile = CloudTiles::Tile;

  /// Lists may always take this many entries, and this many for each point.
  static constexpr Threshold<std::int64_t> listed_entries{1 << 22};
  static constexpr Threshold<std::int64_t> listed_per_point{96};
  /// One in this many panels of a wide tile is looked at to choose its form.
  static constexpr Threshold<int> sampling_step{16};

  void build(const CloudIndex& index, int threads, const Array<double>& beta,
             const GibbsOperator::Settings& settings, Array<double>& alpha) {
    settings_ = settings;
    tiles_.select(index.sources(), index.targets(), index.geometry(), beta.data(),
                  -settings.floor * settings.epsilon, threads);
    products_.reset();
    if (!settings.precise && index.geometry().form == Geometry::Form::squares)
      products_.emplace(tiles_, settings);
    // The error that a cost may have, in epsilons.
    constexpr double share_of_tolerance = 1e-3;
    constexpr double most_error = 1e-9;
    costs_.emplace(
        tiles_, std::min(share_of_tolerance * settings.tolerance, most_error) * settings.epsilon);
    tiles_.points().sort(alpha.data(), infinity, alpha_);
    scratch_.resize(threads);
    forms_.resize(tiles_.count());
    lists_.resize(tiles_.count());
    tiles_.each_tile(
        [&](const Tile& tile, int /*block*/, int worker) { build_tile(tile, scratch_[worker]); });
    for (int place = 0; place < alpha.size(); ++place)
      alpha[tiles_.points().index(place)] = alpha_[place];
  }

  void sweep(const Array<double>& v, GibbsOperator::RowScaling scale, Array<double>& sums) {
    const ClusterTree& targets = tiles_.partners();
    targets.sort(v.data(), 0, v_);
    if (products_) products_->set_vector(v_);
    sums_.open(tiles_);
    tiles_.each_tile([&](const Tile& tile, int block, int worker) {
      const auto scaled = [&](int r, double dot) {
        scale(tiles_.points().index(tile.first + r), 1, &dot);
        return dot;
      };
      double* const block_sums = sums_.of(block);
      if (forms_[tile.index] == Form::listed) return sweep_listed(tile, scaled, block_sums);
      if (forms_[tile.index] == Form::product)
        return sweep_product(tile, scaled, scratch_[worker], block_sums);
      sweep_computed(tile, scaled, scratch_[worker], block_sums);
    });
    sums_.total(tiles_, sums);
  }

  /// As `ProductCheck::measure`. In few dimensions a pass in `double` is about as quick.
  std::optional<double> measure(double allowed, PlanFactors& plan,
                                GibbsOperator::RowSettling settle, Array<double>& row_costs) {
    const auto is_product = [](Form form) { return form == Form::product; };
    if (!products_ || !tiles_.geometry().many_dimensions() ||
        !std::all_of(forms_.begin(), forms_.end(), is_product))
      return std::nullopt;
    return ProductCheck(tiles_, *products_, alpha_, settings_)
        .measure(allowed, static_cast<int>(scratch_.size()), plan, settle, row_costs);
  }

  void truncate(const Array<double>& u, const Array<double>& v, TruncatedPlan& plan) {
    const ClusterTree& targets = tiles_.partners();
    tiles_.each_tile([&](const Tile& tile, int /*block*/, int worker) {
      Scratch& scratch = scratch_[worker];
      const auto set_row = [&](int r, const Row& row) {
        // Only entries that are not zero, since padding has no index.
        int size = 0;
        for (int k = 0; k < row.size; ++k) {
          if (row.values[k] == 0) continue;
          scratch.selected[size] = targets.index(row.columns[k]);
          scratch.entries[size++] = row.values[k];
        }
        const int i = tiles_.points().index(tile.first + r);
        plan.set_row(i, u[i], {scratch.entries.data(), scratch.selected.data(), size}, v,
                     scratch.v);
      };
      scratch.make_room(tile);
      if (forms_[tile.index] == Form::listed) {
        for (int r = 0; r < tile.rows; ++r) set_row(r, lists_[tile.index].row(r));
        return;
      }
      const double* const beta = tile.align(tiles_.prices().data(), scratch.beta);
      scratch.list_places(tile);
      costs_->each_row(tile, scratch.costs, [&](int r, const Row& costs) {
        const double alpha = alpha_[tile.first + r];
        if (forms_[tile.index] == Form::product && alpha < infinity) {
          kernels().exponentiate(costs.values, alpha, beta, 1 / settings_.epsilon, settings_.floor,
                                 costs.size, scratch.entries.data());
        } else {
          gibbs_entries(costs, alpha, beta, settings_.epsilon, settings_.floor,
                        scratch.entries.data());
        }
        set_row(r, {scratch.entries.data(), scratch.places.data(), tile.width});
      });
    });
  }

 private:
  /// A tile is kept as lists of its entries, or else computed in every sweep: by `ProductTiles`, or
  /// from the costs. The lists of a product hold its corrections.
  enum class Form { listed, product, computed };

  /// The entries of a product may be up to exp of this, which saves a pass for the largest.
  static constexpr double most_exponent = 24;
  /// A product that is further off than this share has lost too much to be corrected.
  static constexpr double most_correction = 1e-3;

  struct Lists {
    Array<double> values;
    Array<int> places;
    std::array<int, CloudTiles::tile_rows + 1> starts{};

    [[nodiscard]] Row row(int r) const {
      const int* const start = starts.data() + r;
      return {values.data() + start[0], places.data() + start[0], start[1] - start[0]};
    }
  };

  struct Scratch {
    Array<double> costs, beta, v, entries, sums;
    Array<float> floats;
    Array<int> places, selected;
    Array<PanelRun> runs;
    Lists lists;
    ProductTiles::Scratch products;

    void make_room(const Tile& tile) {
      if (selected.size() >= tile.width) return;
      entries.resize(std::int64_t{fused_rows} * tile.width);
      floats.resize(entries.size());
      places.resize(tile.width);
      selected.resize(tile.width);
    }
    void list_places(const Tile& tile) {
      tile.each_run([&](std::ptrdiff_t place, std::ptrdiff_t column, int count) {
        std::iota(places.data() + column, places.data() + column + count, static_cast<int>(place));
      });
    }
  };

  /// How many entries of a tile are worth listing, and fit the memory.
  [[nodiscard]] std::int64_t list_room(const Tile& tile) const {
    const std::int64_t n = tiles_.points().size();
    const std::int64_t per_row =
        std::max(listed_entries(), listed_per_point() * (n + tiles_.partners().size())) / n;
    constexpr int listed_work = 3;  // Of a listed entry, against a computed one.
    constexpr int longest_list = 1 << 26;
    const int worthwhile =
        tiles_.geometry().many_dimensions() ? tile.width : tile.width / listed_work;
    return tile.rows * std::min<std::int64_t>({per_row, worthwhile, longest_list});
  }

  /// What a sample of its columns shows of a tile.
  struct Look {
    bool too_full_for_lists = false;
    bool accurate = true;
    /// Whether the sample's largest entries are proven to be near enough to the rows' own.
    bool bounded = true;
  };

  /// With `normalise`, it first sets the alphas at which the sample's largest entries are 1.
  Look look_at(const Tile& tile, bool normalise, Scratch& scratch) {
    constexpr int enough_panels = 32;
    const int step = std::max(sampling_step(), tile.width / (enough_panels * panel_width));
    const Tile sample = tile.sample(step, scratch.runs);
    const double* const beta = sample.align(tiles_.prices().data(), scratch.beta);
    double* const entries = scratch.entries.data();
    Look look;
    std::int64_t kept = 0;
    costs_->each_row(sample, scratch.costs, [&](int r, const Row& costs) {
      const int place = tile.first + r;
      if (alpha_[place] == infinity) return;
      const double alpha =
          normalise ? kernels().least_difference(costs.values, beta, costs.size) : alpha_[place];
      const double excess = normalise ? products_->highest_exponent(place, alpha) : 0;
      look.bounded = look.bounded && excess <= most_exponent;
      if (!look.bounded) return;
      alpha_[place] = alpha;
      kept += count_within(-settings_.floor - excess, alpha, costs, beta, scratch);
      const double sum = kernels().exponentiate(costs.values, alpha, beta, 1 / settings_.epsilon,
                                                settings_.floor, costs.size, entries);
      // The effective size of the sample, less the entry that may be the row's only large one.
      const double squares = std::max(scaling_kernels().dot(entries, entries, costs.size), 1.0);
      const double others = std::max(sum * sum / squares - 1, 0.0);
      look.accurate = look.accurate && entries_needed(place) <= 1 + others * step / 4;
    });
    look.too_full_for_lists = kept * step > 2 * list_room(tile);
    return look;
  }

  /// Whether a tile is too full for lists, and products are accurate enough, if need be with
  /// corrections. Its alphas are then set, without all its costs being computed.
  bool takes_products(const Tile& tile, Scratch& scratch) {
    constexpr int fewest_samples = 4;
    if (!products_ || tile.width < fewest_samples * sampling_step() * panel_width) return false;
    const Look first = look_at(tile, true, scratch);
    if (first.bounded && first.too_full_for_lists && first.accurate) return true;
    if (!products_->normalise(tile, alpha_.data() + tile.first, scratch.products)) return false;
    const Look second = look_at(tile, false, scratch);
    return second.too_full_for_lists && (second.accurate || correct(tile, scratch));
  }

  /// Lists what the largest entries of a tile's products lack of their exact values. If a row sums
  /// to s, the errors of its entries below s / k average out as those of k equal ones would.
  bool correct(const Tile& tile, Scratch& scratch) {
    // In few dimensions, a product saves less than its corrections cost.
    if (tiles_.points().dimension() <= ClusterBounds::most_dimensions) return false;
    // Later steps change which entries are the largest.
    constexpr double margin = 16;
    std::array<double, CloudTiles::tile_rows> bounds{};
    products_->multiply(tile, alpha_.data() + tile.first, scratch.products, bounds.data());
    scratch.list_places(tile);
    Lists& lists = scratch.lists;
    lists.values.clear();
    lists.places.clear();
    for (int r = 0; r < tile.rows; ++r)
      bounds.data()[r] /= margin * std::max(entries_needed(tile.first + r), 1.0);
    const std::int64_t room = list_room(tile);
    if (!ProductTiles::find_above(tile, bounds.data(), room, scratch.products)) return false;
    for (int r = 0; r < tile.rows; ++r) {
      const int row = tile.first + r;
      for (const int column : scratch.products.found.data()[r]) {
        const int place = scratch.places[column];
        const double exponent =
            (alpha_[row] - products_->cost(row, place)) + tiles_.prices()[place];
        const double exact = std::exp(exponent / settings_.epsilon);
        const double rounded = ProductTiles::entry(scratch.products, r, column);
        if (!(std::abs(exact - rounded) <= most_correction * rounded)) return false;
        lists.values.push_back(exact - rounded);
        lists.places.push_back(place);
      }
      lists.starts.data()[r + 1] = static_cast<int>(lists.values.size());
    }
    lists_[tile.index] = lists;
    return true;
  }

  void build_tile(const Tile& tile, Scratch& scratch) {
    scratch.make_room(tile);
    lists_[tile.index] = {};
    forms_[tile.index] = Form::product;
    if (takes_products(tile, scratch)) return;
    const double* const beta = tile.align(tiles_.prices().data(), scratch.beta);
    scratch.list_places(tile);
    Lists& lists = scratch.lists;
    lists.values.clear();
    lists.places.clear();
    bool listing = true;
    bool accurate = products_.has_value();
    costs_->each_row(tile, scratch.costs, [&](int r, const Row& costs) {
      double& alpha = alpha_[tile.first + r];
      if (alpha < infinity) alpha = kernels().least_difference(costs.values, beta, costs.size);
      const double needed = alpha < infinity && accurate ? entries_needed(tile.first + r) : 0;
      if (!(needed <= 1)) accurate = needed <= count_within(2, alpha, costs, beta, scratch);
      if (alpha < infinity && listing)
        listing = list_row(costs, alpha, beta, list_room(tile), scratch);
      lists.starts.data()[r + 1] = static_cast<int>(lists.values.size());
    });
    if (listing) lists_[tile.index] = lists;
    forms_[tile.index] = listing ? Form::listed : accurate ? Form::product : Form::computed;
  }

  /// Over how many entries of equal size the errors of a row's products must average out.
  [[nodiscard]] double entries_needed(int place) const {
    constexpr double share_of_tolerance = 0.25;
    const double excess =
        products_->error(place, alpha_[place]) / (share_of_tolerance * settings_.tolerance);
    return excess * excess;
  }

  /// How many entries are at least exp(-depth). Their columns are left in `scratch.selected`.
  int count_within(double depth, double alpha, const Row& costs, const double* beta,
                   Scratch& scratch) const {
    return kernels().select_at_most(costs.values, beta, costs.size,
                                    alpha + depth * settings_.epsilon, scratch.selected.data(),
                                    nullptr);
  }

  /// Appends a row to the scratch lists, unless they would then have more than `room` entries.
  bool list_row(const Row& costs, double alpha, const double* beta, std::int64_t room,
                Scratch& scratch) const {
    const int* const selected = scratch.selected.data();
    const int size = count_within(-settings_.floor, alpha, costs, beta, scratch);
    Lists& lists = scratch.lists;
    const std::ptrdiff_t start = lists.values.size();
    if (start + size > room) return false;
    lists.values.resize(start + size);
    lists.places.resize(start + size);
    double* const kept = scratch.entries.data();
    for (int k = 0; k < size; ++k) {
      kept[k] = costs.values[selected[k]];
      kept[size + k] = beta[selected[k]];
      lists.places[start + k] = scratch.places[selected[k]];
    }
    gibbs_entries({kept, nullptr, size}, alpha, kept + size, settings_.epsilon, settings_.floor,
                  lists.values.data() + start);
    return true;
  }

  // In the following, `scaled(r, dot)` gives u from K v for row r of the tile.

  template <class Scaled>
  void sweep_listed(const Tile& tile, const Scaled& scaled, double* sums) const {
    for (int r = 0; r < tile.rows; ++r) {
      const auto [values, places, size] = lists_[tile.index].row(r);
      const double u = scaled(r, scaling_kernels().listed_dot(values, places, size, v_.data()));
      scaling_kernels().listed_add(values, places, size, u, sums);
    }
  }

  template <class Scaled>
  void sweep_product(const Tile& tile, const Scaled& scaled, Scratch& scratch, double* sums) const {
    std::array<double, CloudTiles::tile_rows> factors{};
    double* const u = factors.data();
    products_->multiply(tile, alpha_.data() + tile.first, scratch.products, u);
    const Lists& corrections = lists_[tile.index];
    for (int r = 0; r < tile.rows; ++r) {
      const auto [values, places, size] = corrections.row(r);
      u[r] = scaled(r, u[r] + scaling_kernels().listed_dot(values, places, size, v_.data()));
      scaling_kernels().listed_add(values, places, size, u[r], sums);
    }
    ProductTiles::accumulate(tile, scratch.products, u, sums);
  }

  template <class Scaled>
  void sweep_computed(const Tile& tile, const Scaled& scaled, Scratch& scratch,
                      double* sums) const {
    const double* const beta = tile.align(tiles_.prices().data(), scratch.beta);
    const double* const v = tile.align(v_.data(), scratch.v);
    scratch.make_room(tile);
    scratch.sums.assign(tile.width, 0);
    const auto sweep_as = [&](const auto& fused, auto* entries) {
      costs_->each_row(tile, scratch.costs, [&](int r, const Row& costs) {
        const int filled = r % fused_rows + 1;
        auto* const row = entries + std::int64_t{filled - 1} * tile.width;
        gibbs_entries(costs, alpha_[tile.first + r], beta, settings_.epsilon, settings_.floor, row);
        if (filled < fused_rows && r + 1 < tile.rows) return;
        std::fill(row + tile.width, entries + std::int64_t{fused_rows} * tile.width, 0);
        std::array<double, fused_rows> factors{};
        double* const u = factors.data();
        fused.multiply(entries, tile.width, v, u);
        for (int k = 0; k < filled; ++k) u[k] = scaled(r + 1 - filled + k, u[k]);
        fused.accumulate(entries, tile.width, u, scratch.sums.data());
      });
    };
    if (settings_.precise) {
      sweep_as(scaling_kernels().fused_double, scratch.entries.data());
    } else {
      sweep_as(scaling_kernels().fused_float, scratch.floats.data());
    }
    tile.scatter(scratch.sums.data(), sums);
  }

  GibbsOperator::Settings settings_;
  CloudTiles tiles_;
  std::optional<ExpandedTiles> costs_;
  /// Set while tiles may be computed in `float`, as products.
  std::optional<ProductTiles> products_;

  /// By place.
  Array<double> alpha_, v_;
  /// By tile.
  Array<Form> forms_;
  Array<Lists> lists_;
  TileSums sums_;
  Array<Scratch> scratch_;
};

}  // namespace kantor::detail
