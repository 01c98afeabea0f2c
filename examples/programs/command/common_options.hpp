#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "command/method.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace kantor::programs {

enum class RuleName { balanced, partial, unbalanced, elastic };

/// The options that every program with a rule and a back end takes, as they were typed.
struct CommonOptions {
  std::string source_weights = {};
  std::string target_weights = {};

  std::optional<RuleName> rule = {};
  std::optional<double> mass = {};
  std::optional<double> tau = {};
  std::optional<double> tau_source = {};
  std::optional<double> tau_target = {};
  std::optional<Divergence> divergence = {};

  std::optional<double> epsilon = {};
  std::optional<Entropy> entropy = {};
  bool unregularised_slack = false;
  std::optional<double> tolerance = {};
  std::optional<std::int64_t> max_iterations = {};
  int threads = 0;

  std::string plan = {};
  std::string picture = {};
  bool json = false;
};

void add_common_options(CLI::App& app, CommonOptions& options);

/// @throws UserError if an option is missing, or belongs to another rule.
[[nodiscard]] AnyRule chosen_rule(const CommonOptions& options);

/// Sinkhorn if there is an epsilon, and otherwise the simplex.
[[nodiscard]] AnyBackend chosen_backend(const CommonOptions& options);

}  // namespace kantor::programs
