#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/output_file.hpp"
#include "io/plan_rows.hpp"
#include "picture/canvas.hpp"

namespace kantor::programs {

/// The files that `--plan` and `--picture` ask for. An empty name asks for none.
class Outputs {
 public:
  /// @throws UserError if a file has the wrong extension, cannot be written or is an input.
  Outputs(const std::string& plan, const std::string& picture,
          const std::vector<std::string>& inputs);

  /// Writes both files under temporary names.
  ///
  /// @throws Interrupted after Ctrl-C.
  void write(const PlanRows& plan, const std::function<Canvas(const PlanRows&)>& draw);
  /// Gives them their own names. Until then, nothing that existed has changed.
  void commit();

 private:
  bool dense_plan_;
  std::optional<OutputFile> plan_;
  std::optional<OutputFile> picture_;
};

}  // namespace kantor::programs
