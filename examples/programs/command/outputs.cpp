#include "command/outputs.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "command/interrupt.hpp"
#include "io/error.hpp"
#include "io/plan_file.hpp"
#include "io/text.hpp"

namespace kantor::programs {
namespace {

void refuse_input(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(output, input, missing)) {
      throw UserError("{}: is an input, and would be overwritten", output);
    }
  }
}

void stop_if_interrupted() {
  if (interrupted()) throw Interrupted();
}

}  // namespace

Outputs::Outputs(const std::string& plan, const std::string& picture,
                 const std::vector<std::string>& inputs)
    : inputs_(inputs), dense_plan_(has_extension(plan, ".npy")) {
  if (!plan.empty()) {
    if (!dense_plan_ && !has_extension(plan, ".csv")) {
      throw UserError("{}: the name of a plan must end in .npy or .csv", plan);
    }
    claim(plan);
    plan_.emplace(plan);
  }
  if (!picture.empty()) {
    if (!has_extension(picture, ".png")) {
      throw UserError("{}: the name of a picture must end in .png", picture);
    }
    claim(picture);
    picture_.emplace(picture);
  }
}

void Outputs::add_table(const std::string& path, std::function<void(std::ostream&)> content) {
  if (path.empty()) return;
  claim(path);
  tables_.emplace_back(path, std::move(content));
}

void Outputs::claim(const std::string& path) {
  refuse_input(path, inputs_);
  std::error_code unreachable;  // OutputFile says why.
  const auto place =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreachable);
  if (unreachable) return;
  if (std::find(claimed_.begin(), claimed_.end(), place) != claimed_.end()) {
    throw UserError("{}: is named for two outputs", path);
  }
  claimed_.push_back(place);
}

void Outputs::write(const PlanRows& plan, const std::function<Canvas(const PlanRows&)>& draw) {
  const PlanRows watched{plan.rows, plan.cols, [&](Eigen::Index i) {
                           stop_if_interrupted();
                           return plan.row(i);
                         }};
  const auto write_plan = dense_plan_ ? write_plan_npy : write_plan_csv;
  if (plan_) plan_->write([&](std::ostream& stream) { write_plan(stream, watched); });
  if (picture_) picture_->write([&](std::ostream& stream) { draw(watched).write_png(stream); });
  for (TableFile& table : tables_) table.file.write(table.content);
  stop_if_interrupted();
}

void Outputs::commit() {
  if (plan_) plan_->commit();
  if (picture_) picture_->commit();
  for (TableFile& table : tables_) table.file.commit();
}

}  // namespace kantor::programs
