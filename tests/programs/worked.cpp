// Runs of the worked examples, on small files in the formats of their data sets.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "arrays.hpp"
#include "program_folder.hpp"

using namespace kantor::programs;

namespace {

/// Pairs of chains and rings of five and six atoms, which differ in shape or in their elements.
class Molecules : public ProgramFolder {
 public:
  explicit Molecules(const std::string& labels) : ProgramFolder(KANTOR_MUTAG) {
    std::string bonds;
    std::string owners;
    std::string atoms;
    int first = 1;
    for (int graph = 0; graph < 6; ++graph) {
      const int size = 5 + graph % 2;
      const bool ring = graph >= 2;
      for (int k = 0; k < size; ++k) {
        owners += fmt::format("{}\n", graph + 1);
        atoms += graph < 4 ? "0\n" : "2\n";
        if (ring || k + 1 < size) {
          bonds += fmt::format("{0}, {1}\n{1}, {0}\n", first + k, first + (k + 1) % size);
        }
      }
      first += size;
    }
    std::filesystem::create_directory(path() / "mutag");
    write("mutag/MUTAG_A.txt", bonds);
    write("mutag/MUTAG_graph_indicator.txt", owners);
    write("mutag/MUTAG_node_labels.txt", atoms);
    write("mutag/MUTAG_graph_labels.txt", labels);
  }
};

/// Five features for each cell. Turning their order keeps every correlation between cells.
std::string cells_file(int count, unsigned seed, int turn) {
  constexpr int features = 5;
  std::mt19937 random(seed);
  std::vector<float> values;
  for (int i = 0; i < count; ++i) {
    std::vector<float> cell;
    for (int d = 0; d < features; ++d) {
      const float x = static_cast<float>(random() % 1000) / 1000;
      cell.push_back(static_cast<float>(d + 1) * x * x);
    }
    std::rotate(cell.begin(), cell.begin() + turn, cell.end());
    values.insert(values.end(), cell.begin(), cell.end());
  }
  return npy_file("<f4", fmt::format("({}, {})", count, features), bytes_of(values));
}

/// Points of a bumpy sheet between two values of x, turned about the z axis and then lifted.
std::string scan_file(double from, double to, double angle, double lift, unsigned seed) {
  constexpr int count = 2500;
  std::mt19937 random(seed);
  const auto unit = [&] { return static_cast<double>(random() % 10000) / 10000; };
  std::string text = "x,y,z\n";
  for (int i = 0; i < count; ++i) {
    const double x = from + (to - from) * unit();
    const double y = 2 * unit() - 1;
    const double z = 0.4 * std::sin(3 * x) * std::cos(2 * y + 1) + 0.3 * x * x + lift;
    text += fmt::format("{},{},{}\n", std::cos(angle) * x - std::sin(angle) * y,
                        std::sin(angle) * x + std::cos(angle) * y, z);
  }
  return text;
}

double last_fraction(const std::string& out) { return std::stod(out.substr(out.rfind(':') + 1)); }

}  // namespace

TEST_CASE("molecules are classified by their shape and their elements") {
  const auto [labels, accuracy] = GENERATE(table<std::string, std::string>({
      {"1\n1\n-1\n-1\n1\n1\n", "100.0% (6 of 6)"},
      {"1\n-1\n-1\n-1\n1\n1\n", "66.7% (4 of 6)"},
  }));

  const Outcome outcome = Molecules(labels).run(GENERATE(".", "mutag"));

  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring("15 pairs") && ContainsSubstring(accuracy));
}

TEST_CASE("files of molecules that disagree are refused") {
  const Molecules space("1\n1\n-1\n-1\n1\n1\n");
  const auto [file, content, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"A", "1, 99\n", "names node 99"},
      {"A", "0, 1\n", "names node 0"},
      {"A", "1, 6\n", "different graphs"},
      {"A", "1\n2\n", "should have 2"},
      {"graph_indicator", "1\n2\n", "has 2 nodes"},
      {"graph_labels", "1\n1\n", "names graph 3"},
      {"graph_labels", "1\n1\n1\n1\n1\n1\n1\n", "graph 7 has no nodes"},
      {"node_labels", "0.5\n", "integers"},
  }));
  space.write("mutag/MUTAG_" + file + ".txt", content);

  space.check_bad_input(".", cause);
}

TEST_CASE("cells are aligned if their two measurements are related, and not by their order") {
  const ProgramFolder space(KANTOR_SNARESEQ);
  const bool related = GENERATE(true, false);
  space.write("atac_features.npy", cells_file(250, 1, 0));
  space.write("rna_features.npy", cells_file(250, related ? 1 : 2, 2));

  const Outcome outcome = space.run(".");

  REQUIRE(outcome.status == 0);
  CHECK_THAT(last_fraction(outcome.out), WithinAbs(related ? 0 : 0.5, 0.07));
}

TEST_CASE("cells that cannot be aligned are refused") {
  const ProgramFolder space(KANTOR_SNARESEQ);
  space.write("atac_features.npy", cells_file(120, 1, 0));
  const auto [rna, cause] = GENERATE(table<std::string, std::string>({
      {cells_file(121, 1, 0), "rna_features.npy has 121"},
      {cells_file(50, 1, 0), "too few"},
      {npy_file("<f4", "(120, 2)", bytes_of(std::vector<float>(240, 1))), "no correlation"},
  }));
  space.write("rna_features.npy", rna);

  space.check_bad_input(".", cause);
}

TEST_CASE("two scans that overlap in part are registered") {
  const ProgramFolder space(KANTOR_REGISTER);
  space.write("moving.csv", scan_file(-1, 0.8, -0.5, 2, 1));
  space.write("fixed.csv", scan_file(-0.8, 1, 0, 0, 2));

  const Outcome outcome = space.run("moving.csv fixed.csv");

  REQUIRE(outcome.status == 0);
  space.write("motion.csv", outcome.out);
  const double c = std::cos(0.5);
  const double s = std::sin(0.5);
  const Matrix motion{{c, -s, 0, 0}, {s, c, 0, 0}, {0, 0, 1, -2}, {0, 0, 0, 1}};
  CHECK((space.table("motion.csv") - motion).cwiseAbs().maxCoeff() < 0.02);

  space.write("flat.csv", "1,2\n3,4\n5,6\n7,9\n");
  space.check_bad_input("moving.csv flat.csv", "flat.csv: is 4 x 2");
  space.check_bad_input("fixed.csv", "Usage:");
}

TEST_CASE("a worked example says what is wrong with its folder, and credits its data") {
  const ProgramFolder space(GENERATE(as<const char*>(), KANTOR_MUTAG, KANTOR_SNARESEQ));
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"", "Usage:"},
      {"absent", "absent: is not a folder"},
      {"plan.csv", "plan.csv: is not a folder"},
      {".", "holds neither"},
  }));

  space.check_bad_input(arguments, cause);
  CHECK_THAT(space.run("--help").out, ContainsSubstring("Data:"));
}
