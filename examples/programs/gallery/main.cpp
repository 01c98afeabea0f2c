// kantor-gallery: pictures of what the distances, barycenters and matchings do.
#include <fmt/format.h>

#include <string>
#include <vector>

#include "command/command_line.hpp"
#include "command/conclusion.hpp"
#include "command/outputs.hpp"
#include "gallery/gallery.hpp"

namespace kantor::programs {
namespace {

/// With fewer, the tips of the arms come apart.
constexpr int least_vertices = 1000;
constexpr int most_vertices = 1'000'000;

int run(int argc, const char* const* argv) {
  CLI::App app("Draws what kantor's distances, barycenters and matchings do.", "kantor-gallery");
  std::string picture;
  std::vector<std::string> images;
  int vertices = 20'000;
  CLI::App* flow = app.add_subcommand("flow", "One cloud flows onto another");
  CLI::App* shapes = app.add_subcommand("shapes", "A grid of shapes between four images");
  CLI::App* graphs = app.add_subcommand("graphs", "The mean of noisy graphs");
  CLI::App* geodesics = app.add_subcommand("geodesics", "Two poses of a mesh are matched");
  for (CLI::App* example : {flow, shapes, graphs, geodesics})
    example->add_option("picture", picture, "The file to write: *.png, *.svg or *.pdf")->required();
  shapes->add_option("--images", images, "Four PNG or JPEG files, dark on light")->expected(4);
  add_count(*geodesics, "--vertices", vertices, "About how many the mesh has", least_vertices,
            most_vertices)
      ->capture_default_str();
  app.require_subcommand(1);
  add_version(app);
  if (!parse(app, argc, argv)) return exit_solved;

  Outputs outputs("", picture, images);
  Canvas canvas = [&] {
    if (flow->parsed()) return gradient_flow();
    if (shapes->parsed()) return shape_grid(images);
    return graphs->parsed() ? mean_graph() : matched_poses(vertices);
  }();
  outputs.write({}, [&](const PlanRows&) { return canvas; });
  outputs.commit();
  fmt::print("Drawn in {}\n", picture);
  return exit_solved;
}

}  // namespace
}  // namespace kantor::programs

int main(int argc, char** argv) {
  using namespace kantor::programs;
  return exit_status_of("kantor-gallery", [&] { return run(argc, argv); });
}
