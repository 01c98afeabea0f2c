#include "structures.hpp"

#include <nanobind/stl/pair.h>

#include <optional>
#include <vector>

#include "kantor/detail/eigen/structure_kinds.hpp"
#include "options.hpp"
#include "plans.hpp"
#include "subjects.hpp"

namespace kantor::python {
namespace {

nb::object distances_between_rows(const MatrixArgument& points, const nb::dict& given) {
  const auto metric = Options(given).get<Metric>("metric");
  const int threads = Options(given).get<int>("threads");
  return with_precision(is_single(points), [&]<class Real>(Real /*type*/) {
    const auto rows = matrix_map<Real>(points);
    return to_numpy(computed([&] { return pairwise_distances(rows, metric, threads); }));
  });
}

nb::object graph_of_points(nb::handle rows, const nb::dict& given) {
  const auto points = copy_of<detail::RowMajorMatrix>(rows);
  const int neighbours = Options(given).get<int>("neighbours");
  const int threads = Options(given).get<int>("threads");
  const auto metric = Options(given).get<Metric>("metric");
  auto graph = computed([&] { return neighbour_graph(points, neighbours, metric, threads); });
  return python_plan(graph);
}

nb::object graph_of_distances(const MatrixArgument& distances, const nb::dict& given) {
  const int neighbours = Options(given).get<int>("neighbours");
  const int threads = Options(given).get<int>("threads");
  auto graph = with_precision(is_single(distances), [&]<class Real>(Real /*type*/) {
    const auto table = matrix_map<Real>(distances);
    return computed([&] { return neighbour_graph_of_distances(table, neighbours, threads); });
  });
  return python_plan(graph);
}

nb::object lengths_of_paths(nb::handle given_graph, const nb::dict& given) {
  const GivenCost graph(given_graph);
  const Options keywords(given);
  const auto sources = keywords.get<std::optional<std::vector<std::int64_t>>>("sources");
  PathOptions options;
  keywords.read("hops", options.hops);
  keywords.read("unreachable", options.unreachable);
  keywords.read_control(options, fields_of);
  const auto measure = [&]<class Graph>(const Graph& edges) -> Eigen::MatrixXd {
    if constexpr (detail::MatrixCost<Graph>) {
      return sources ? shortest_paths(edges, *sources, options) : shortest_paths(edges, options);
    } else {
      detail::reject("graph must be a matrix");
    }
  };
  return to_numpy(computed([&] { return graph.visit(measure); }));
}

Distances<double> make_distances(nb::handle rows, const nb::dict& given) {
  const auto points = copy_of<detail::RowMajorMatrix>(rows);
  const auto metric = Options(given).get<Metric>("metric");
  return computed([&] { return Distances<double>(points, metric); });
}

Geodesics make_geodesics(nb::handle given_graph, const nb::dict& given) {
  const GivenCost graph(given_graph);
  GeodesicOptions options;
  Options(given).read("hops", options.hops);
  Options(given).read("unreachable", options.unreachable);
  const auto make = [&]<class Graph>(const Graph& edges) -> Geodesics {
    if constexpr (detail::MatrixCost<Graph>) {
      return Geodesics(edges, options);
    } else {
      detail::reject("graph must be a matrix");
    }
  };
  return computed([&] { return graph.visit(make); });
}

template <class Structure>
void bind_computed_structure(nb::module_& module, const char* name) {
  nb::class_<Structure>(module, name)
      .def_prop_ro("shape",
                   [](const Structure& own) {
                     return std::pair{own.rows(), own.cols()};
                   })
      .def("normalised",
           [](const Structure& own) { return computed([&] { return own.normalised(); }); });
}

}  // namespace

AnyStructure::AnyStructure(const char* name, nb::handle given)
    : name_(name),
      structure_(structure_of(given)),
      shape_(nb::cast<std::pair<Eigen::Index, Eigen::Index>>(given.attr("shape"))) {}

AnyStructure::Any AnyStructure::structure_of(nb::handle given) {
  if (nb::isinstance<Distances<double>>(given)) return nb::cast<const Distances<double>&>(given);
  if (nb::isinstance<Geodesics>(given)) return nb::cast<const Geodesics&>(given);
  return GivenCost(given);
}

void AnyStructure::read(detail::FunctionView<void(const detail::StructureLines&)> use) const {
  const auto read_own = [&]<class Structure>(const Structure& own) {
    if constexpr (detail::AnyStructure<Structure>) {
      detail::read_structure(name_, own, use);
    } else {
      detail::reject(name_, " must be a matrix, Distances or Geodesics");
    }
  };
  if (const auto* const matrix = std::get_if<GivenCost>(&structure_)) {
    matrix->visit(read_own);
  } else {
    std::visit(read_own, structure_);
  }
}

void bind_structures(nb::module_& module) {
  bind_computed_structure<Distances<double>>(module, "Distances");
  bind_computed_structure<Geodesics>(module, "Geodesics");
  module.def("distances", make_distances);
  module.def("geodesics", make_geodesics);
  module.def("pairwise_distances", distances_between_rows);
  module.def("neighbour_graph", graph_of_points);
  module.def("neighbour_graph_of_distances", graph_of_distances);
  module.def("shortest_paths", lengths_of_paths);
}

}  // namespace kantor::python
