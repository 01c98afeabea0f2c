// Runs on problems whose n x m pairs fit neither in memory nor on a disk.
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "arrays.hpp"
#include "image_files.hpp"
#include "program_folder.hpp"
#include "support/allocations.hpp"

using namespace kantor::programs;

namespace {

std::string random_points(std::size_t count) {
  std::mt19937 random(1);
  std::vector<std::uint16_t> values(2 * count);
  for (std::uint16_t& value : values) value = static_cast<std::uint16_t>(random());
  return npy_file("<u2", "(" + std::to_string(count) + ", 2)", bytes_of(values));
}

/// The most memory that any finished program has held.
double peak_gigabytes() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
#ifdef __APPLE__
  return static_cast<double>(usage.ru_maxrss) / 1e9;
#else
  return static_cast<double>(usage.ru_maxrss) / 1e6;
#endif
}

}  // namespace

TEST_CASE("an output with too many pairs is refused before solving, with an alternative") {
  const ProgramFolder space(KANTOR_TRANSPORT);
  space.write("many.npy", random_points(100000));
  const auto [arguments, alternative] = GENERATE(table<std::string, std::string>({
      {"--plan plan.npy", "write a .csv"},
      {"--plan plan.npy --epsilon 1", "leave out --epsilon and write a .csv"},
      {"--plan plan.csv --epsilon 1", "leave out --epsilon"},
      {"--picture plan.png --epsilon 1", "leave out --epsilon to draw"},
  }));
  CAPTURE(arguments);

  const Outcome outcome = space.run("many.npy many.npy " + arguments);

  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, ContainsSubstring("100000 x 100000") && ContainsSubstring(alternative));
  space.check_untouched();
}

TEST_CASE("an alignment that cannot fit in memory is refused, with an alternative") {
  const ProgramFolder space(KANTOR_ALIGN);
  space.write("few.npy", random_points(10));
  space.write("many.npy", random_points(2000000));
  const std::string loss = GENERATE(as<std::string>(), "absolute", "kl --structure-offset 1");

  const Outcome outcome = space.run("few.npy many.npy --neighbours 3 --loss " + loss);

  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, ContainsSubstring("GB of memory") && ContainsSubstring("a sample") &&
                              ContainsSubstring("--loss squared"));
}

TEST_CASE("large clouds are aligned, scored and drawn in little memory") {
  const ProgramFolder space(KANTOR_ALIGN);
  space.write("many.npy", random_points(20000));

  CHECK(
      space.get("foscttm",
                "many.npy many.npy --metric squared-euclidean --normalise --paired --plan plan.csv "
                "--picture plan.png --source-projection moved.npy") < 1e-6);

  CHECK(space.get("objective",
                  "many.npy many.npy --metric squared-euclidean --normalise --start plan.csv") <
        1e-12);
  CHECK(space.read("plan.png").starts_with("\x89PNG"));
  CHECK(peak_gigabytes() < 2);  // One matrix of distances would take 3.2.
}

TEST_CASE("a large graph is read, aligned and drawn in little memory") {
  const ProgramFolder space(KANTOR_ALIGN);
  constexpr int nodes = 20000;
  std::mt19937 random(1);
  std::string edges;
  for (int k = 2; k <= nodes; ++k)
    edges += fmt::format("{} {}\n", k, 1 + random() % static_cast<unsigned>(k - 1));
  space.write("tree.txt", edges);
  space.write("tree.mtx",
              fmt::format("%%MatrixMarket matrix coordinate pattern symmetric\n{} {} {}\n{}", nodes,
                          nodes, nodes - 1, edges));

  const Outcome outcome =
      space.run("tree.txt tree.mtx --graphs --adjacency --json --picture plan.png");

  REQUIRE(outcome.status == 0);
  CHECK(nlohmann::json::parse(outcome.out).at("objective") < 1e-12);
  CHECK_THAT(outcome.err, ContainsSubstring("tree.txt: 20000 nodes and 19999 edges") &&
                              ContainsSubstring("tree.mtx: 20000 nodes and 19999 edges"));
  CHECK(space.read("plan.png").starts_with("\x89PNG"));
  CHECK(peak_gigabytes() < 2);
}

// A sanitizer cannot run under a limit on its addresses.
#ifdef KANTOR_COUNTS_ALLOCATIONS
TEST_CASE("images whose solve cannot fit under ulimit are refused, with an alternative") {
  const ProgramFolder space(KANTOR_TRANSPORT);
  space.write("big.png", png_file(1000, 1000, PngKind::grey,
                                  [](int x, int /*y*/) { return std::vector{x % 256}; }));
  const auto limit_memory = [] {
    const rlimit limit{240'000'000, 240'000'000};  // as 6 GB are to images of 5000 x 5000
    setrlimit(RLIMIT_AS, &limit);
  };

  for (const std::string arguments : {"big.png big.png", "big.png big.png --epsilon 1"}) {
    const Outcome outcome = Process(KANTOR_TRANSPORT, arguments, space, limit_memory).finish();
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, ContainsSubstring("only 0.24 GB") && ContainsSubstring("coarser grid"));
  }
}
#endif

TEST_CASE("an exact plan between large clouds is written and drawn in little memory") {
  const ProgramFolder space(KANTOR_TRANSPORT);
  space.write("many.npy", random_points(100000));

  CHECK(space.get("cost", "many.npy many.npy --plan plan.csv --picture plan.png") < 1e-6);

  CHECK(std::ranges::count(space.read("plan.csv"), '\n') > 100000);
  CHECK(space.read("plan.png").starts_with("\x89PNG"));
  CHECK(peak_gigabytes() < 2);  // A byte for each pair would take 10.
}

TEST_CASE("an entropic plan between images is drawn even where it cannot be listed") {
  const ProgramFolder space(KANTOR_TRANSPORT);
  space.write("ramp.png", png_file(256, 256, PngKind::grey,
                                   [](int x, int y) { return std::vector{y < 16 ? x : 0}; }));

  CHECK(space.run("ramp.png ramp.png --epsilon 1000 --plan plan.csv").status == 2);
  CHECK(space.run("ramp.png ramp.png --epsilon 1000 --picture plan.png").status == 0);
  CHECK(space.read("plan.png").starts_with("\x89PNG"));
}
