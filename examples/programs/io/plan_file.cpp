#include "io/plan_file.hpp"

#include <fmt/format.h>

#include <iterator>
#include <ostream>
#include <string>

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
  std::string lines;
  for (Eigen::Index i = 0; i < plan.rows && stream; ++i) {
    lines.clear();
    for (const Move& move : plan.row(i)) {
      fmt::format_to(std::back_inserter(lines), "{},{},{}\n", i, move.target, move.mass);
    }
    stream << lines;
  }
}

}  // namespace kantor::programs
