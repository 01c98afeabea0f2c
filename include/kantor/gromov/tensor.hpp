#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <utility>

#include "kantor/core/pace.hpp"
#include "kantor/gromov/field.hpp"
#include "kantor/gromov/plain_tensor.hpp"
#include "kantor/gromov/sorted_sweep.hpp"
#include "kantor/gromov/structure.hpp"
#include "kantor/kernels/outer_sum.hpp"

namespace kantor::detail {

/// Applies the four-index tensor of losses to plans, without forming it. Each loss is a term in x,
/// a term in y and a joint term, and only the last needs more than the plan's marginals:
///
///   squared:   x^2          + y^2  - 2 x y
///   KL:        x log x - x  + y    - x log y
///   absolute:  -x           - y    + 2 max(x, y)
class LossTensor {
 public:
  void bind(const StructurePair& structures, int threads) {
    pair_ = &structures;
    threads_ = threads;
    plain_.bind(structures, threads);
    const Structure& first = structures.first;
    const Structure& second = structures.second;
    n_ = first.size();
    m_ = second.size();
    // The other losses see only x - y, so an offset common to all entries need not cost digits.
    const double least = std::min(first.least(), second.least());
    const double greatest = std::max(first.greatest(), second.greatest());
    const bool empty = least > greatest;
    centre_ = loss() == Loss::kl || empty ? 0 : std::clamp(0.0, least, greatest);
    sweep_.bind(n_ >= m_ ? first : second, n_ >= m_ ? second : first, centre_);
    x_.resize(n_);
    y_.resize(m_);
  }

  /// Roughly the multiplications that adding these links to a field takes.
  [[nodiscard]] double work(const Links& links) {
    std::int64_t depth = 2 * links.size();
    if (loss() != Loss::absolute && !custom()) {
      linked_.assign(std::min(n_, m_), 0);
      for (const Link& link : links) linked_[n_ <= m_ ? link.source : link.target] = 1;
      depth = std::count(linked_.begin(), linked_.end(), 1);
    }
    return static_cast<double>(depth) * n_ * m_;
  }

  /// Adds the field of links whose masses may have either sign.
  void add(const Links& links, Field& field) {
    if (custom()) return plain_.add(links, field);
    if (links.size() > 16 * (std::int64_t{n_} + m_)) return add(spread(links), field);
    marginals_.read(links, n_, m_);
    magnitudes_.clear(n_, m_);
    for (const Link& link : links) {
      magnitudes_.source[link.source] += std::abs(link.mass);
      magnitudes_.target[link.target] += std::abs(link.mass);
    }
    add_separate(magnitudes_, field);
    if (loss() == Loss::absolute) {
      add_maxima(links, 1, field);
      add_maxima(links, -1, field);
    } else {
      add_products(links, field);
    }
  }

  /// Adds the field of a row-major matrix.
  void add(const double* plan, Field& field) {
    if (custom()) return plain_.add(plan, field);
    marginals_.read(plan, n_, m_);
    add_separate(marginals_, field);
    if (loss() == Loss::absolute) {
      add_maxima(plan, field);
    } else {
      add_products(plan, field);
    }
  }

  /// <p, field of q>, one pair of links at a time, so that nothing cancels.
  double inner(const Links& p, const Links& q) {
    if (loss() == Loss::squared && !custom())
      return sum_pairs(p, q, [](double x, double y) { return (x - y) * (x - y); });
    if (loss() == Loss::absolute && !custom())
      return sum_pairs(p, q, [](double x, double y) { return std::abs(x - y); });
    return sum_pairs(p, q, [&](double x, double y) { return pair_->loss_at(x, y); });
  }

 private:
  struct Squares {};

  [[nodiscard]] Loss loss() const { return pair_->loss; }
  [[nodiscard]] bool custom() const { return pair_->custom != nullptr; }
  const double* first_line(int direction, int k) {
    return line_of(pair_->first.lines(direction), k, first_buffer_);
  }
  const double* second_line(int direction, int l) {
    return line_of(pair_->second.lines(direction), l, second_buffer_);
  }

  template <class Function>
  double sum_pairs(const Links& p, const Links& q, const Function& loss_at) {
    // Within one plan, the two directions together hold each pair of links twice.
    const bool same = &p == &q;
    Sum total;
    for (int direction = 0; direction < pair_->directions(); ++direction) {
      for (const Link& a : p) {
        const double* x = first_line(direction, a.source);
        const double* y = second_line(direction, a.target);
        const auto term = [&](const Link& b) { return b.mass * loss_at(x[b.source], y[b.target]); };
        // Two sums, so that one addition need not wait for the last.
        double sum = 0;
        double other = 0;
        const Link* b = same ? &a + 1 : q.begin();
        for (; q.end() - b >= 2; b += 2) {
          sum += term(b[0]);
          other += term(b[1]);
        }
        sum += other + (b != q.end() ? term(*b) : 0);
        total += a.mass * (same ? 2 * sum + term(a) : sum);
      }
    }
    return pair_->direction_weight() * total.value();
  }

  const double* spread(const Links& links) {
    double* plan = spread_.reserve(std::int64_t{n_} * m_);
    paced_fill(plan, std::int64_t{n_} * m_, 0);
    for (const Link& link : links) plan[std::int64_t{link.source} * m_ + link.target] = link.mass;
    return plan;
  }

  /// Adds the terms in x alone and in y alone, for a plan with `marginals_`.
  void add_separate(const Marginals& magnitudes, Field& field) {
    const auto add_both = [&](const auto& in_x, const auto& in_y) {
      add_terms(pair_->first, marginals_.source, magnitudes.source, in_x, field.source);
      add_terms(pair_->second, marginals_.target, magnitudes.target, in_y, field.target);
    };
    if (loss() == Loss::squared) return add_both(Squares{}, Squares{});
    // Each function gives the term and a bound on its share of the loss's three terms.
    const auto negative = [](double x) { return std::pair{-x, std::abs(x)}; };
    if (loss() == Loss::absolute) return add_both(negative, negative);
    const double largest_log = std::max(std::abs(std::log(pair_->second.least())),
                                        std::abs(std::log(pair_->second.greatest())));
    const auto entropy = [&](double x) {
      const double term = x > 0 ? x * (std::log(x) - 1) : 0;
      return std::pair{term, std::abs(term) + x * largest_log};
    };
    add_both(entropy, [](double y) { return std::pair{y, y}; });
  }

  template <class Term>
  void add_terms(const Structure& structure, const Array<double>& marginal,
                 const Array<double>& magnitude, const Term& term, Field::Separate& out) {
    const int size = structure.size();
    for (int direction = 0; direction < pair_->directions(); ++direction) {
      for (int k = 0; k < size; ++k) {
        if (magnitude[k] == 0) continue;
        const double* line = line_of(structure.lines(direction), k, first_buffer_);
        const double mass = pair_->direction_weight() * marginal[k];
        const double bulk = pair_->direction_weight() * std::abs(magnitude[k]);
        add_line(term, line, size, mass, bulk, out);
      }
    }
  }

  template <class Term>
  void add_line(const Term& term, const double* line, int size, double mass, double bulk,
                Field::Separate& out) const {
    const double centre = centre_;
    for (int i = 0; i < size; ++i) {
      const auto [value, bound] = term(line[i] - centre);
      out.terms[i] += mass * value;
      out.blur[i] += bulk * bound;
    }
  }
  void add_line(Squares /*term*/, const double* line, int size, double mass, double bulk,
                Field::Separate& out) const {
    product_kernels().add_squares(line, centre_, size, mass, out.terms.data(), bulk,
                                  out.blur.data());
  }

  /// x_ += mass * (the joint term's factor in x, along line k).
  void add_first_factor(int direction, int k, double mass) {
    add_centred(first_line(direction, k), mass, x_);
  }

  void add_second_factor(int direction, int l, double mass) {
    const double* line = second_line(direction, l);
    if (loss() != Loss::kl) return add_centred(line, mass, y_);
    for (int j = 0; j < m_; ++j) y_[j] += mass * std::log(line[j]);
  }

  void add_centred(const double* line, double mass, Array<double>& sum) const {
    const auto size = static_cast<int>(sum.size());
    if (centre_ == 0) return kernels().add_scaled(line, mass, size, sum.data());
    for (int k = 0; k < size; ++k) sum[k] += mass * (line[k] - centre_);
  }

  void clear_factors() {
    std::fill(x_.begin(), x_.end(), 0.0);
    std::fill(y_.begin(), y_.end(), 0.0);
  }

  void begin_joint(TileKernel term, double scale, Field& field) {
    outer_.begin(term, scale * pair_->direction_weight(), {field.joint(), n_, m_}, threads_);
  }

  [[nodiscard]] double product_scale() const { return loss() == Loss::squared ? -2 : -1; }

  /// The links of one point of the smaller side share one outer product.
  void add_products(const Links& links, Field& field) {
    const bool by_source = n_ <= m_;
    if (!by_source) {
      by_target_ = links;
      std::sort(by_target_.begin(), by_target_.end(), [](const Link& a, const Link& b) {
        return std::tie(a.target, a.source) < std::tie(b.target, b.source);
      });
    }
    const Links& grouped = by_source ? links : by_target_;
    const int Link::*shared = by_source ? &Link::source : &Link::target;
    begin_joint(product_kernels().add_products, product_scale(), field);
    for (int direction = 0; direction < pair_->directions(); ++direction) {
      for (const Link* link = grouped.begin(); link != grouped.end();) {
        const int point = link->*shared;
        clear_factors();
        by_source ? add_first_factor(direction, point, 1) : add_second_factor(direction, point, 1);
        for (; link != grouped.end() && link->*shared == point; ++link) {
          by_source ? add_second_factor(direction, link->target, link->mass)
                    : add_first_factor(direction, link->source, link->mass);
        }
        outer_.add(x_.data(), y_.data());
      }
    }
    outer_.finish();
  }

  /// w max(x, y) = max(w x, w y) needs w > 0, so the links of one sign go together.
  void add_maxima(const Links& links, double sign, Field& field) {
    begin_joint(product_kernels().add_maxima, 2 * sign, field);
    for (int direction = 0; direction < pair_->directions(); ++direction) {
      for (const Link& link : links) {
        if (sign * link.mass <= 0) continue;
        clear_factors();
        add_first_factor(direction, link.source, sign * link.mass);
        add_second_factor(direction, link.target, sign * link.mass);
        outer_.add(x_.data(), y_.data());
      }
    }
    outer_.finish();
  }

  /// X P Y' as two sums of outer products, through W = (X P)'.
  void add_products(const double* plan, Field& field) {
    double* half = half_.reserve(field.entries());
    for (int direction = 0; direction < pair_->directions(); ++direction) {
      paced_fill(half, field.entries(), 0);
      outer_.begin(product_kernels().add_products, 1, {half, m_, n_}, threads_);
      for (int k = 0; k < n_; ++k) {
        std::fill(x_.begin(), x_.end(), 0.0);
        add_first_factor(direction, k, 1);
        outer_.add(plan + std::int64_t{k} * m_, x_.data());
      }
      outer_.finish();
      begin_joint(product_kernels().add_products, product_scale(), field);
      for (int l = 0; l < m_; ++l) {
        std::fill(y_.begin(), y_.end(), 0.0);
        add_second_factor(direction, l, 1);
        outer_.add(half + std::int64_t{l} * n_, y_.data());
      }
      outer_.finish();
    }
  }

  void add_maxima(const double* plan, Field& field) {
    SortedSweep::Output out{field.joint(), m_, 1, 2 * pair_->direction_weight()};
    if (n_ < m_) {
      double* turned = half_.reserve(field.entries());
      for (std::int64_t i = 0; i < n_; ++i) {
        checkpoint();
        for (std::int64_t j = 0; j < m_; ++j) turned[j * n_ + i] = plan[i * m_ + j];
      }
      plan = turned;
      std::swap(out.row_stride, out.col_stride);
    }
    for (int direction = 0; direction < pair_->directions(); ++direction) {
      sweep_.add(direction, plan, n_ < m_ ? marginals_.target : marginals_.source, out, threads_);
    }
  }

  const StructurePair* pair_ = nullptr;
  int threads_ = 1;
  int n_ = 0;
  int m_ = 0;
  double centre_ = 0;
  OuterSum outer_;
  SortedSweep sweep_;
  PlainTensor plain_;
  Marginals marginals_, magnitudes_;
  Links by_target_;
  Array<std::uint8_t> linked_;
  Array<double> x_, y_, first_buffer_, second_buffer_;
  Buffer half_, spread_;
};

}  // namespace kantor::detail
