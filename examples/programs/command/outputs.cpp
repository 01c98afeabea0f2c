#include "command/outputs.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "command/monitor.hpp"
#include "image/image.hpp"
#include "io/contents.hpp"
#include "io/error.hpp"
#include "io/table_file.hpp"
#include "io/text.hpp"

namespace kantor::programs {
namespace {

/// Beyond this, a plan's file takes tens of gigabytes, and its picture many minutes.
constexpr double most_pairs = 2e9;

void refuse_input(const std::string& output, const std::vector<std::string>& inputs,
                  bool reads_folders) {
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(output, input, missing)) {
      throw UserError("{}: is an input, and would be overwritten", output);
    }
    if (reads_folders && is_image_name(output) && std::filesystem::is_directory(input, missing) &&
        !std::filesystem::relative(std::filesystem::absolute(output), input, missing)
             .string()
             .starts_with("..")) {
      throw UserError("{}: lies in {}, where it would be taken for one of the images", output,
                      input);
    }
  }
}

void stop_if_interrupted() {
  if (interrupted()) throw Interrupted();
}

}  // namespace

Outputs::Outputs(const std::string& plan, const std::string& picture,
                 const std::vector<std::string>& inputs, bool reads_folders)
    : inputs_(inputs), reads_folders_(reads_folders), dense_plan_(has_extension(plan, ".npy")) {
  if (!plan.empty()) {
    if (!dense_plan_ && !has_extension(plan, ".csv")) {
      throw UserError("{}: the name of a plan must end in .npy or .csv", plan);
    }
    claim(plan);
    plan_.emplace(plan);
  }
  if (!picture.empty()) {
    if (!is_picture_name(picture)) {
      throw UserError("{}: the name of a picture must end in .png, .svg or .pdf", picture);
    }
    claim(picture);
    picture_.emplace(picture);
  }
}

void Outputs::add_file(const std::string& path, std::function<void(std::ostream&)> content) {
  if (path.empty()) return;
  claim(path);
  further_.emplace_back(path, std::move(content));
}

void Outputs::add_table(const std::string& path, std::function<void(std::ostream&)> content) {
  if (is_binary_name(path)) {
    throw UserError(
        "{}: a table is written as text or as a NumPy array; name it *.csv, *.tsv or *.npy", path);
  }
  add_file(path, std::move(content));
}

void Outputs::claim(const std::string& path) {
  refuse_input(path, inputs_, reads_folders_);
  std::error_code unreachable;  // OutputFile says why.
  const auto place =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreachable);
  if (unreachable) return;
  if (std::find(claimed_.begin(), claimed_.end(), place) != claimed_.end()) {
    throw UserError("{}: is named for two outputs", path);
  }
  claimed_.push_back(place);
}

void Outputs::check_size(const PlanSize& size) const {
  const double pairs = static_cast<double>(size.rows) * static_cast<double>(size.cols);
  const auto refuse_too_many = [&](const char* what, const char* alternative) {
    if (pairs <= most_pairs) return;
    throw UserError("{} all {} x {} pairs, but the limit is {:.0f} billion; {}", what, size.rows,
                    size.cols, most_pairs / 1e9, alternative);
  };
  const char* const sparse_plan =
      size.dense ? "leave out --epsilon and write a .csv, which lists an exact plan's few moves"
                 : "write a .csv, which lists only the few pairs that get mass";
  if (plan_ && dense_plan_) {
    refuse_too_many("--plan to .npy would hold", sparse_plan);
    plan_->check_room(pairs * sizeof(double), sparse_plan);
  } else if (plan_ && size.dense) {
    refuse_too_many("--plan with --epsilon would list", sparse_plan);
  }
  if (picture_ && size.dense && size.drawn_whole) {
    refuse_too_many("--picture with --epsilon would visit",
                    "leave out --epsilon to draw an exact plan, which has few moves");
  }
}

void Outputs::write(const PlanRows& plan, const std::function<Canvas(const PlanRows&)>& draw) {
  PlanRows watched = plan;
  watched.row = [&](Eigen::Index i) {
    stop_if_interrupted();
    return plan.row(i);
  };
  const auto write_plan = dense_plan_ ? write_plan_npy : write_plan_csv;
  if (plan_) plan_->write([&](std::ostream& stream) { write_plan(stream, watched); });
  if (picture_)
    picture_->write([&](std::ostream& stream) { draw(watched).write(stream, picture_->name()); });
  for (auto& [file, content] : further_) file.write(content);
  stop_if_interrupted();
}

void Outputs::commit() {
  if (plan_) plan_->commit();
  if (picture_) picture_->commit();
  for (auto& [file, content] : further_) file.commit();
}

}  // namespace kantor::programs
