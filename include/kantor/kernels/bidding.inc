// The kernels of the auction that gives the simplex its start. Part of loops.inc.

/// (1 + x / 16)^16 for x <= 0: near enough to exp(x), in four products, and never below 2^-32.
inline Floats soft_share(Floats sixteenth) {
  Floats share = max(sixteenth + 1, splat_floats(0.25F));
  KANTOR_UNROLL
  for (int squaring = 0; squaring < 4; ++squaring) share *= share;
  return share;
}

// What entry k of a slice gains: its price less its cost.
struct ListedGain {
  const float* prices;
  const float* costs;
  Floats operator()(std::int64_t k) const {
    return load_floats(prices + k) - load_floats(costs + k);
  }
};
struct DenseGain {
  const float* prices;
  const float* costs;
  Floats operator()(std::int64_t k) const {
    return splat_floats(prices[static_cast<std::uint64_t>(k) / bidders]) - load_floats(costs + k);
  }
};

/// Writes the shares of the sources from `seat` on, which are entries `first`, `first + bidders`...
/// of a slice. Returns the factors that turn them into mass.
template <class Gain>
Floats share_out(const Bids& bids, int seat, float temperature, std::int64_t first,
                 std::int64_t size, const Gain& gain) {
  const Floats outside = -load_floats(bids.outside + seat);
  Floats best = outside;
  for (std::int64_t k = first; k < size; k += bidders) best = max(best, gain(k));
  const Floats rate = 1 / (16 * temperature * load_floats(bids.heat + seat));
  Floats sum = soft_share((outside - best) * rate);
  for (std::int64_t k = first; k < size; k += bidders) {
    const Floats share = soft_share((gain(k) - best) * rate);
    store_floats(bids.scratch + k, share);
    sum += share;
  }
  return load_floats(bids.weights + seat) / sum;
}

/// Gathers and scatters are scalar: the vector instructions for them are no quicker.
inline void bid_on_lists(const Bids bids, const Market market, float temperature) {
  float* const shares = bids.scratch;
  for (int slice = 0; slice < bids.slices; ++slice) {
    const std::int64_t size = bids.starts[slice + 1] - bids.starts[slice];
    const int* const columns = bids.columns + bids.starts[slice];
    const float* const costs = bids.costs + bids.starts[slice];
    for (std::int64_t k = 0; k < size; k += bidders) {
      KANTOR_UNROLL
      for (int lane = 0; lane < bidders; ++lane)
        shares[k + lane] = market.prices[columns[k + lane]];
    }
    const ListedGain gain{shares, costs};
    for (int lane = 0; lane < bidders; lane += float_width) {
      const Floats factor = share_out(bids, slice * bidders + lane, temperature, lane, size, gain);
      for (std::int64_t k = lane; k < size; k += bidders) {
        store_floats(shares + k, load_floats(shares + k) * factor);
      }
    }
    for (std::int64_t k = 0; k < size; k += bidders) {
      KANTOR_UNROLL
      for (int lane = 0; lane < bidders; ++lane)
        market.demand[columns[k + lane]] += shares[k + lane];
    }
  }
}

/// Each target's demand is summed lane by lane, in the second half of the scratch space.
inline void bid_on_all(const Bids bids, const Market market, float temperature) {
  const std::int64_t size = bids.starts[1] - bids.starts[0];
  float* const totals = bids.scratch + size;
  std::fill_n(totals, size, 0.0F);
  for (int slice = 0; slice < bids.slices; ++slice) {
    const DenseGain gain{market.prices, bids.costs + bids.starts[slice]};
    for (int lane = 0; lane < bidders; lane += float_width) {
      const Floats factor = share_out(bids, slice * bidders + lane, temperature, lane, size, gain);
      for (std::int64_t k = lane; k < size; k += bidders) {
        store_floats(totals + k,
                     multiply_add(load_floats(bids.scratch + k), factor, load_floats(totals + k)));
      }
    }
  }
  for (std::int64_t k = 0; k < size; k += bidders) {
    Floats sum = load_floats(totals + k);
    for (int lane = float_width; lane < bidders; lane += float_width) {
      sum += load_floats(totals + k + lane);
    }
    market.demand[k / bidders] += sum_of_lanes(sum);
  }
}

inline void bid(const Bids& bids, const Market& market, float temperature) {
  (bids.columns != nullptr ? bid_on_lists : bid_on_all)(bids, market, temperature);
}

inline void adjust_prices(const Market& market, float temperature) {
  for (int j = 0; j < market.size; j += float_width) {
    const Floats wanted = load_floats(market.wanted + j);
    const Floats demand = load_floats(market.demand + j);
    const Floats price = load_floats(market.prices + j);
    const Floats ceiling = load_floats(market.ceilings + j);
    // Near balance this is log(wanted / demand), and far from it no more than 2.
    const Floats lack = 2 * (wanted - demand) / (wanted + demand);
    const Floats urge = load_floats(market.heat + j) * lack - market.pull * price;
    const Floats step = min(temperature * urge, ceiling - price);
    const Floats velocity = market.momentum * load_floats(market.velocity + j) + step;
    store_floats(market.velocity + j, velocity);
    store_floats(market.prices + j, min(price + step + market.momentum * velocity, ceiling));
    store_floats(market.demand + j, splat_floats(0));
  }
}
