#pragma once

#include <cstdint>
#include <kantor/gromov.hpp>
#include <kantor/metric.hpp>
#include <optional>
#include <string>

#include "command/common_options.hpp"

namespace kantor::programs {

/// How a file becomes a structure. The steps come in this order.
struct StructureOptions {
  bool distances = false;
  bool graphs = false;
  /// Whether a graph's structure is its adjacency matrix, and not the lengths of its paths.
  bool adjacency = false;
  bool unit_rows = false;
  std::optional<Metric> metric = {};
  std::optional<int> neighbours = {};
  bool hops = false;
  bool normalise = false;
  double offset = 0;
};

/// The command line of kantor-align.
struct AlignArguments {
  std::string source = {};
  std::string target = {};
  StructureOptions structure = {};
  std::optional<Loss> loss = {};

  std::string cost = {};
  double alpha = 0.5;
  double offset = 0;

  std::string start = {};
  std::optional<Search> search = {};
  int restarts = 0;
  std::uint64_t seed = 0;
  CommonOptions common = {};

  std::string source_labels = {};
  std::string target_labels = {};
  std::string source_predictions = {};
  std::string target_predictions = {};
  std::string source_projection = {};
  std::string target_projection = {};
  bool paired = false;
};

/// Returns nothing after answering `--help` or `--version`.
///
/// @throws UserError for a command line that makes no sense.
[[nodiscard]] std::optional<AlignArguments> parse_align_arguments(int argc,
                                                                  const char* const* argv);

/// What the command line asks of the descent.
[[nodiscard]] GromovOptions chosen_descent(const AlignArguments& arguments);

}  // namespace kantor::programs
