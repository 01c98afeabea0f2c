#include "costs.hpp"

#include <nanobind/stl/pair.h>

#include <cstdlib>
#include <utility>
#include <vector>

#include "kantor/grid.hpp"
#include "options.hpp"
#include "subjects.hpp"

namespace kantor::python {
namespace {

Cloud make_point_cloud(const MatrixArgument& x, const MatrixArgument& y, const nb::dict& given) {
  const Options options(given);
  const auto metric = options.get<Metric>("metric");
  const auto offset = options.get<double>("offset");
  return with_precision(is_single(x), [&]<class Real>(Real /*type*/) {
    const auto sources = matrix_map<Real>(x);
    const auto targets = matrix_map<Real>(y);
    return computed([&] { return Cloud{PointCloud<Real>(sources, targets, metric, offset)}; });
  });
}

template <class Real>
Grid<Real> read_grid(const nb::dict& given) {
  const Options options(given);
  const auto shape = options.get<std::vector<std::int64_t>>("shape");
  const auto spacing = options.get<std::vector<double>>("spacing");
  const auto metric = options.get<Metric>("metric");
  const auto offset = options.get<double>("offset");
  return computed([&] {
    return Grid<Real>({shape.begin(), shape.end()}, spacing, metric, offset);
  });
}

Cloud make_grid(const nb::dict& given, bool single) {
  return with_precision(single, [&]<class Real>(Real /*type*/) {
    const Grid<Real> grid = read_grid<Real>(given);
    return Cloud{static_cast<const PointCloud<Real>&>(grid)};
  });
}

std::pair<Eigen::Index, Eigen::Index> cloud_shape(const Cloud& cloud) {
  return std::visit(
      [](const auto& cost) {
        return std::pair{cost.rows(), cost.cols()};
      },
      cloud.cost);
}

double cloud_entry(const Cloud& cloud, int i, int j) {
  return std::visit([&](const auto& cost) -> double { return cost(i, j); }, cloud.cost);
}

nb::object dense_cloud(const Cloud& cloud, const nb::dict& given) {
  const int threads = Options(given).get<int>("threads");
  return std::visit(
      [&](const auto& cost) { return to_numpy(computed([&] { return cost.to_dense(threads); })); },
      cloud.cost);
}

}  // namespace

GivenCost::Any GivenCost::read_dense(const PlainArray& array) {
  // Whether neighbours in a column are nearer in memory than those in a row.
  const bool by_columns =
      array.rows > 1 && array.cols > 1 && std::abs(array.row_stride) < std::abs(array.col_stride);
  return with_precision(array.single, [&]<class Real>(Real /*type*/) -> Any {
    const auto* const data = static_cast<const Real*>(array.data);
    if (by_columns) {
      return MatrixMap<Real, Eigen::ColMajor>(data, array.rows, array.cols,
                                              {array.col_stride, array.row_stride});
    }
    return MatrixMap<Real>(data, array.rows, array.cols, {array.row_stride, array.col_stride});
  });
}

GivenCost::Any GivenCost::read_sparse(nb::handle compressed) {
  // No conversion is allowed, since the map would outlive a copy.
  using Indices = nb::ndarray<const int, nb::ndim<1>, nb::c_contig>;
  const auto indices = nb::cast<Indices>(compressed.attr("indices"), false);
  const auto starts = nb::cast<Indices>(compressed.attr("indptr"), false);
  const auto data = nb::cast<nb::ndarray<nb::ro, nb::c_contig>>(compressed.attr("data"), false);
  const auto shape = nb::cast<std::pair<Eigen::Index, Eigen::Index>>(compressed.attr("shape"));
  const bool by_rows = nb::cast<bool>(compressed.attr("by_rows"));
  return with_precision(is_single(data), [&]<class Real>(Real /*type*/) {
    const auto map = [&]<int Order>() {
      return Any(std::in_place_type<SparseMap<Real, Order>>, shape.first, shape.second,
                 extent(data, 0), starts.data(), indices.data(), checked_data<Real>(data));
    };
    return by_rows ? map.template operator()<Eigen::RowMajor>()
                   : map.template operator()<Eigen::ColMajor>();
  });
}

GivenCost::Any GivenCost::read(nb::handle given) {
  if (nb::isinstance<nb::tuple>(given)) return read_sparse(given);
  if (nb::isinstance<Cloud>(given))
    return std::visit([](const auto& cost) { return Any(cost); },
                      nb::cast<const Cloud&>(given).cost);
  if (PyCallable_Check(given.ptr()) != 0) return CostFunction{given};
  return read_dense(required_array(given, 2));
}

Weights GivenCost::weights(const WeightsArgument& given, int axis) const {
  const auto count = [&]<class C>(const C& cost) -> Eigen::Index {
    if constexpr (std::is_same_v<C, CostFunction>) {
      detail::reject(axis == 0 ? "source" : "target",
                     " is missing: a function has no size, so pass weights, such as "
                     "kantor.uniform(n)");
    } else {
      return axis == 0 ? cost.rows() : cost.cols();
    }
  };
  return {given, given.is_none() ? visit(count) : 0};
}

void bind_costs(nb::module_& module) {
  nb::class_<Cloud>(module, "Cloud")
      .def_prop_ro("shape", cloud_shape)
      .def_prop_ro(
          "is_single",
          [](const Cloud& cloud) { return std::holds_alternative<PointCloud<float>>(cloud.cost); })
      .def("at", cloud_entry)
      .def("to_dense", dense_cloud);
  module.def("point_cloud", make_point_cloud);
  module.def("grid", make_grid);
  module.def("grid_points",
             [](const nb::dict& given) { return to_numpy(read_grid<double>(given).points()); });
}

}  // namespace kantor::python
