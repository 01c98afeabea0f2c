#include "transport/arguments.hpp"

#include <CLI/CLI.hpp>

#include "command/choice.hpp"
#include "command/validators.hpp"
#include "io/error.hpp"

namespace kantor::programs {
namespace {

constexpr const char* introduction = R"(Moves mass from sources to targets at the least cost.

  kantor-transport SOURCE TARGET [OPTIONS]    two files of points, one a row
  kantor-transport --cost FILE [OPTIONS]      a row of costs for each source
)";

constexpr const char* footer =
    R"(A file whose name ends in .npy is a NumPy array. Any other is text, with commas,
semicolons, tabs or spaces between the numbers. Weights are read in row order
from a table of any shape, and are not normalised.

Examples:
  kantor-transport a.csv b.csv --plan plan.csv --picture plan.png
  kantor-transport a.npy b.npy --rule partial --mass 0.7 --epsilon 0.05 --json
  kantor-transport --cost costs.csv --rule elastic --offset -2

The exit status is 0 when solved, 1 when infeasible or not converged, and 2 for
bad input. Files are written only when it is 0.)";

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app(introduction, "kantor-transport");
  app.footer(footer);
  app.set_version_flag("--version", "kantor-transport " KANTOR_PROGRAMS_VERSION,
                       "Print the version and exit");
  app.get_formatter()->column_width(26);

  const auto add_file = [&](const char* name, std::string& path, const char* description) {
    return app.add_option(name, path, description)->type_name("FILE")->check(file_name());
  };
  app.option_defaults()->group("The problem");
  add_file("SOURCE", arguments.source, "The points that mass comes from");
  add_file("TARGET", arguments.target, "The points that it goes to");
  add_file("--cost", arguments.cost, "A cost matrix instead; inf forbids a pair");
  add_choice(app, "--metric", arguments.metric,
             {{"squared-euclidean", Metric::squared_euclidean},
              {"euclidean", Metric::euclidean},
              {"manhattan", Metric::manhattan},
              {"cosine", Metric::cosine}},
             "The cost between points (default: squared-euclidean)");
  app.add_option("--offset", arguments.offset, "Added to every cost")
      ->type_name("C")
      ->check(finite_number());
  add_common_options(app, arguments.common);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UserError("{}", error.what());
  }

  if (arguments.cost.empty()) {
    if (arguments.target.empty()) {
      throw UserError("give two files of points, SOURCE and TARGET, or --cost FILE; see --help");
    }
  } else if (!arguments.source.empty()) {
    throw UserError("give either SOURCE and TARGET or --cost, not both");
  } else if (arguments.metric) {
    throw UserError("--metric applies to points, not to --cost");
  }
  return arguments;
}

}  // namespace kantor::programs
