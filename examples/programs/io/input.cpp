#include "io/input.hpp"

#include <cmath>
#include <fstream>
#include <iterator>
#include <string>

#include "io/delimited.hpp"
#include "io/error.hpp"
#include "io/input_file.hpp"
#include "io/npy.hpp"
#include "io/text.hpp"

namespace kantor::programs {
namespace {

namespace fs = std::filesystem;
using Eigen::Index;

Table load(const fs::path& path) {
  std::ifstream stream = open_input(path);
  if (has_extension(path, ".npy")) return read_npy_table(stream);
  return read_delimited(std::string(std::istreambuf_iterator<char>(stream), {}));
}

Matrix read_checked(const fs::path& path, std::ostream& messages, bool (*allowed)(double),
                    std::string_view requirement) {
  Matrix values = read_table(path, messages);
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index j = 0; j < values.cols(); ++j) {
      if (allowed(values(i, j))) continue;
      throw UserError("{}: the value at [{}, {}], counting from 0, is {}; {}", path.string(), i, j,
                      values(i, j), requirement);
    }
  }
  return values;
}

}  // namespace

Table read_array(const fs::path& path, std::ostream& messages) {
  try {
    Table table = load(path);
    for (const std::string& note : table.notes) messages << path.string() << ": " << note << '\n';
    return table;
  } catch (const UserError& error) {
    throw UserError("{}: {}", path.string(), error.what());
  }
}

Matrix read_table(const fs::path& path, std::ostream& messages) {
  return read_array(path, messages).values;
}

Matrix read_points(const fs::path& path, std::ostream& messages) {
  return read_checked(
      path, messages, [](double x) { return std::isfinite(x); }, "coordinates must be finite");
}

Matrix read_costs(const fs::path& path, double offset, std::ostream& messages) {
  Matrix costs = read_checked(
      path, messages, [](double x) { return std::isfinite(x) || x > 0; },
      "a cost must be finite, or inf to forbid the pair");
  const auto allowed = costs.array().isFinite().count();
  costs.array() += offset;
  if (costs.array().isFinite().count() != allowed) {
    throw UserError("{}: --offset {} makes a cost overflow", path.string(), offset);
  }
  return costs;
}

Matrix read_distances(const fs::path& path, std::ostream& messages) {
  Matrix distances = read_checked(
      path, messages, [](double x) { return std::isfinite(x); },
      "distances must be finite, so give points that nothing joins a large one");
  if (distances.rows() != distances.cols()) {
    throw UserError(
        "{}: is {} x {}, but --distances needs a square matrix; leave it out for points",
        path.string(), distances.rows(), distances.cols());
  }
  return distances;
}

Integers read_labels(const fs::path& path, std::ostream& messages) {
  const Table table = read_array(path, messages);
  if (table.values.rows() > 1 && table.values.cols() > 1) {
    throw UserError(
        "{}: is {} x {}, but labels are one column of plain integers; head a column of row numbers "
        "\"id\" to leave it out",
        path.string(), table.values.rows(), table.values.cols());
  }
  Integers labels(table.values.size());
  for (Index k = 0; k < labels.size(); ++k) {
    const double value = table.values.data()[k];
    if (const auto exact = table.large_integers.find(k); exact != table.large_integers.end()) {
      labels[k] = exact->second;
    } else if (std::abs(value) < inexact_integers && value == std::floor(value)) {
      labels[k] = static_cast<std::int64_t>(value);
    } else {
      throw UserError("{}: the label at [{}], counting from 0, is {}; {}", path.string(), k, value,
                      std::isinf(value) || std::abs(value) < inexact_integers
                          ? "labels must be integers"
                          : "one so large must fit int64, and be saved as that or in plain digits");
    }
  }
  return labels;
}

Eigen::VectorXd read_weights(const fs::path& path, Index count, std::string_view side,
                             std::ostream& messages) {
  if (path.empty()) return Eigen::VectorXd::Constant(count, 1 / static_cast<double>(count));
  const Matrix table = read_checked(
      path, messages, [](double x) { return std::isfinite(x) && x >= 0; },
      "weights must be finite and not negative");
  if (table.size() != count) {
    const bool split = table.size() == 2 * count && !has_extension(path, ".npy");
    throw UserError("{}: holds {} weights ({} x {}) for {} {} points{}", path.string(),
                    table.size(), table.rows(), table.cols(), count, side,
                    split ? "; remove any index column, and write decimal commas as points" : "");
  }
  return Eigen::Map<const Eigen::VectorXd>(table.data(), count);
}

}  // namespace kantor::programs
