#include "io/plan_file.hpp"

#include <fmt/format.h>

#include <iterator>
#include <ostream>
#include <string>
#include <utility>

#include "io/fields.hpp"
#include "io/npy.hpp"

namespace kantor::programs {

void write_plan_npy(std::ostream& stream, const PlanRows& plan) {
  write_npy_header(stream, plan.rows, plan.cols);
  Eigen::VectorXd row(plan.cols);
  for (Eigen::Index i = 0; i < plan.rows && stream; ++i) {
    row.setZero();
    for (const Move& move : plan.row(i)) row[move.target] = move.mass;
    stream.write(reinterpret_cast<const char*>(row.data()),
                 row.size() * static_cast<std::streamsize>(sizeof(double)));
  }
}

void write_plan_csv(std::ostream& stream, const PlanRows& plan) {
  stream << "source,target,mass\n";
  const auto fields_for = [](const Names& names, Eigen::Index count) {
    Names fields;
    for (std::size_t k = 0; std::cmp_less(k, count); ++k)
      fields.push_back(names.empty() ? std::to_string(k) : as_field(names[k]));
    return fields;
  };
  const Names sources = fields_for(plan.source_names, plan.rows);
  const Names targets = fields_for(plan.target_names, plan.cols);
  std::string lines;
  for (Eigen::Index i = 0; i < plan.rows && stream; ++i) {
    lines.clear();
    for (const Move& move : plan.row(i)) {
      fmt::format_to(std::back_inserter(lines), "{},{},{}\n", sources[static_cast<std::size_t>(i)],
                     targets[static_cast<std::size_t>(move.target)], move.mass);
    }
    stream << lines;
  }
}

}  // namespace kantor::programs
