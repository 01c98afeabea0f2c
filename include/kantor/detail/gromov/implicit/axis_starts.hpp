#pragma once

#include <algorithm>
#include <cmath>

#include "kantor/detail/gromov/implicit/embedding.hpp"
#include "kantor/detail/gromov/implicit/model.hpp"

namespace kantor::detail {

/// Guesses that pair the principal axes of the two sides. With x and y the axes, scaled to a
/// variance of 1, each is the projection of the signed plan
///
///   P(i, j) = mass a[i] b[j] (1 + x[i]' Z y[j]),
///
/// for the shares a and b of the weights and a small matrix Z. Between copies whose axes Z pairs
/// rightly, that has the gradient of the true matching. The starts are ours.
class AxisStarts {
 public:
  /// The frames have a row for each of the model's points.
  AxisStarts(const ImplicitModel& model, const LowRankStructure& first,
             const LowRankStructure& second, double mass)
      : model_(&model),
        source_(first, model.problem.source),
        target_(second, model.problem.target),
        mass_(mass) {}

  [[nodiscard]] int axes() const { return std::min(source_.count(), target_.count()); }

  /// Pairs the first `count` axes, of which those whose bit is set in `flips` are reversed.
  [[nodiscard]] Projection by_flips(int count, unsigned flips) const {
    return couple({count, count, [&](int d, int e) {
                     return d != e ? 0 : (flips >> static_cast<unsigned>(d) & 1U) != 0 ? -1 : 1;
                   }});
  }

  [[nodiscard]] Projection at_random(Random& random) const {
    constexpr int most_axes = 6;
    const int count = std::min(axes(), most_axes);
    return couple({count, count, [&](int /*d*/, int /*e*/) { return 2 * random.unit() - 1; }});
  }

  /// Whether the axes have about the same variances, up to one factor, as those of copies do.
  [[nodiscard]] bool alike() const {
    constexpr double least_cosine = 0.999;
    const Array<double>& x = source_.variances;
    const Array<double>& y = target_.variances;
    return axes() > 0 &&
           dot(x.data(), y.data(), axes()) >= least_cosine * std::sqrt(dot(x, x) * dot(y, y));
  }

  /// Pairs all axes, each with the sign under which the third moments agree. These are the same in
  /// a copy, even where they are mere accidents of the sample.
  struct BySkewness {
    Projection plan;
    /// Whether they agree so well that the sides are congruent in this way, and in no other.
    bool sure = true;
  };
  [[nodiscard]] BySkewness by_skewness() const {
    constexpr double least_cosine = 0.99;
    const ThinMatrix x = source_.third_moments();
    const ThinMatrix y = target_.third_moments();
    ThinMatrix signs(axes(), axes());
    bool sure = axes() > 1;
    for (int d = 0; d < axes(); ++d) {
      const double agreement = dot(x.row(d), y.row(d), axes());
      const double larger =
          std::max(dot(x.row(d), x.row(d), axes()), dot(y.row(d), y.row(d), axes()));
      signs(d, d) = agreement < 0 ? -1 : 1;
      // The moments of an exactly symmetric shape are rounding.
      sure = sure && std::abs(agreement) > least_cosine * larger && larger > machine_epsilon;
    }
    return {couple(signs), sure};
  }

 private:
  struct Axes {
    Array<double> shares, variances;
    /// With a mean of 0 and a variance of 1.
    ThinMatrix coordinates;

    Axes(const LowRankStructure& frame, const MarginalConstraint& side) : shares(shares_of(side)) {
      // An axis with less of the variance is rounding.
      constexpr double least_share = 1e-12;
      const ThinMatrix centred = frame.factor().centred(frame.factor().weighted_sum(shares));
      const ThinMatrix covariance = moments_of(centred, &shares, centred);
      for (int d = LowRankStructure::first_axis; d < frame.rank(); ++d) {
        if (!(covariance(d, d) > (variances.empty() ? 0 : least_share * variances[0]))) break;
        variances.push_back(covariance(d, d));
      }
      coordinates = {frame.size(), count(), [&](int i, int d) {
                       return centred(i, LowRankStructure::first_axis + d) /
                              std::sqrt(variances[d]);
                     }};
    }

    [[nodiscard]] int count() const { return static_cast<int>(variances.size()); }

    /// The mean of x[d] x[e]^2.
    [[nodiscard]] ThinMatrix third_moments() const {
      const auto square = [&](int i, int d) { return coordinates(i, d) * coordinates(i, d); };
      return moments_of(coordinates, &shares, {coordinates.rows(), count(), square});
    }
  };

  /// `pairing` is the corner of Z.
  [[nodiscard]] Projection couple(const ThinMatrix& pairing) const {
    const bool turned = model_->sources_thin();
    const Axes& wide = turned ? target_ : source_;
    const Axes& thin = turned ? source_ : target_;
    const ThinMatrix& factor = model_->thin->factor();
    const ThinMatrix whole(wide.count(), thin.count(), [&](int d, int e) {
      return std::max(d, e) >= pairing.rows() ? 0 : turned ? pairing(e, d) : pairing(d, e);
    });
    const ThinMatrix varying =
        wide.coordinates * (whole * moments_of(thin.coordinates, &thin.shares, factor));
    const Array<double> mean = factor.weighted_sum(thin.shares);
    Projection plan;
    plan.marginals.clear(model_->n(), model_->m());
    plan.marginals.add(mass_, {source_.shares, target_.shares});
    plan.sums = {varying.rows(), factor.cols(),
                 [&](int i, int d) { return mass_ * wide.shares[i] * (mean[d] + varying(i, d)); }};
    return plan;
  }

  const ImplicitModel* model_;
  Axes source_, target_;
  double mass_;
};

}  // namespace kantor::detail
