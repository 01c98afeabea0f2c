#include "kantor/distances.hpp"

#include <functional>
#include <utility>
#include <variant>

#include "kantor/gaussian.hpp"
#include "measures.hpp"
#include "subjects.hpp"

namespace kantor::python {
namespace {

struct HeldDistance {
  std::variant<Distance<double>, Distance<float>> distance;
};

constexpr auto hold_distance = [](auto distance) { return HeldDistance{std::move(distance)}; };

nb::handle status_of_distance(const HeldDistance& held) {
  return python_status(std::visit([](const auto& own) { return own.status; }, held.distance));
}

double value_of_distance(const HeldDistance& held) {
  return std::visit([](const auto& own) { return own.value; }, held.distance);
}

nb::dict gradients_of_distance(const HeldDistance& held) {
  const auto differentiate = [](const auto& distance) {
    auto slopes = computed([&] { return distance.gradients(); });
    nb::dict fields;
    fields["x"] = to_numpy(std::move(slopes.x));
    fields["y"] = to_numpy(std::move(slopes.y));
    fields["a"] = to_numpy(std::move(slopes.a));
    fields["b"] = to_numpy(std::move(slopes.b));
    return fields;
  };
  return std::visit(differentiate, held.distance);
}

/// The options come with each call. Their callback is borrowed, and is replaced before the next.
class HeldWasserstein {
 public:
  HeldDistance measure(const MatrixArgument& x, const MatrixArgument& y, const WeightsArgument& a,
                       const WeightsArgument& b, nb::handle given_method, const nb::dict& given) {
    const Exclusive use("Wasserstein", busy_);
    const Method method(given_method);
    const Options options(given);
    distance_.p() = options.get<double>("p");
    distance_.metric() = options.get<Metric>("metric");
    distance_.method() = method.simplex();
    const auto work = [&](const auto&... clouds) { return distance_(clouds...); };
    return with_clouds(x, y, a, b, work, hold_distance);
  }

  void reset() {
    const Exclusive use("Wasserstein", busy_);
    distance_.reset();
  }

 private:
  Wasserstein distance_;
  bool busy_ = false;
};

HeldDistance sliced_distance(const MatrixArgument& x, const MatrixArgument& y,
                             const WeightsArgument& a, const WeightsArgument& b,
                             const nb::dict& given) {
  const SlicedOptions options = read_sliced_options(Options(given));
  const auto work = [&](const auto&... clouds) { return sliced_wasserstein(clouds..., options); };
  return with_clouds(x, y, a, b, work, hold_distance);
}

/// As `HeldWasserstein`.
class HeldDivergence {
 public:
  HeldDistance measure(const MatrixArgument& x, const MatrixArgument& y, const WeightsArgument& a,
                       const WeightsArgument& b, nb::handle given_rule, nb::handle given_method) {
    const Exclusive use("SinkhornDivergence", busy_);
    divergence_.rule() = read_rule(given_rule);
    const Method method(given_method);
    divergence_.method() = method.sinkhorn();
    const auto work = [&](const auto&... clouds) { return divergence_(clouds...); };
    return with_clouds(x, y, a, b, work, hold_distance);
  }

  void reset() {
    const Exclusive use("SinkhornDivergence", busy_);
    divergence_.reset();
  }

 private:
  SinkhornDivergence divergence_;
  bool busy_ = false;
};

/// Returns `work` of both means and covariances, as `convert` makes it for Python. Each covariance
/// keeps its precision, which decides how far from symmetric and positive it may be.
template <class Work, class Convert>
auto with_moments(const nb::args& moments, const Work& work, const Convert& convert) {
  const auto mean_x = copy_of<Eigen::VectorXd>(moments[0]);
  const auto of_x = nb::cast<MatrixArgument>(moments[1], false);
  const auto mean_y = copy_of<Eigen::VectorXd>(moments[2]);
  const auto of_y = nb::cast<MatrixArgument>(moments[3], false);
  return with_precision(is_single(of_x), [&]<class X>(X /*type*/) {
    return with_precision(is_single(of_y), [&]<class Y>(Y /*type*/) {
      return convert(
          computed([&] { return work(mean_x, matrix_map<X>(of_x), mean_y, matrix_map<Y>(of_y)); }));
    });
  });
}

double distance_between_gaussians(const nb::args& moments) {
  const auto work = [](const auto&... own) { return gaussian_wasserstein(own...); };
  return with_moments(moments, work, std::identity());
}

nb::dict map_between_gaussians(const nb::args& moments) {
  const auto work = [](const auto&... own) { return gaussian_map(own...); };
  return with_moments(moments, work, [](auto map) {
    nb::dict fields;
    fields["matrix"] = to_numpy(std::move(map.matrix));
    fields["offset"] = to_numpy(std::move(map.offset));
    return fields;
  });
}

}  // namespace

void bind_distances(nb::module_& module) {
  nb::class_<HeldDistance>(module, "Distance")
      .def_prop_ro("status", status_of_distance)
      .def_prop_ro("value", value_of_distance)
      .def("gradients", gradients_of_distance);
  const auto optional = nb::arg().none();
  nb::class_<HeldWasserstein>(module, "Wasserstein")
      .def(nb::init<>())
      .def("measure", &HeldWasserstein::measure, optional, optional, optional, optional, optional,
           optional)
      .def("reset", &HeldWasserstein::reset);
  nb::class_<HeldDivergence>(module, "SinkhornDivergence")
      .def(nb::init<>())
      .def("measure", &HeldDivergence::measure, optional, optional, optional, optional, optional,
           optional)
      .def("reset", &HeldDivergence::reset);
  define(module, "sliced_wasserstein", sliced_distance);
  module.def("gaussian_wasserstein", distance_between_gaussians);
  module.def("gaussian_map", map_between_gaussians);
}

}  // namespace kantor::python
