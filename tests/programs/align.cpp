// Runs of the kantor-align binary, on problems small enough to solve by hand.
#include <cmath>
#include <random>
#include <string>

#include "arrays.hpp"
#include "program_folder.hpp"

using namespace kantor::programs;

namespace {

class AlignFolder : public ProgramFolder {
 public:
  AlignFolder() : ProgramFolder(KANTOR_ALIGN) {
    // One triangle with sides 3, 4 and 5. Points 0, 1, 2 of the first are 1, 2, 0 of the second.
    write("flat.csv", "x,y\n0,0\n3,0\n0,4\n");
    write("solid.npy", npy_file("<f4", "(3, 3)", bytes_of<float>({1, 1, 5, 1, 1, 1, 1, 4, 1})));
    write("flat_d.csv", "0,3,4\n3,0,5\n4,5,0\n");
    write("solid_d.csv", "0,4,5\n4,0,3\n5,3,0\n");
    write("line.csv", "0\n3\n-4\n");  // The triangle's two short sides, straightened.
    write("line_d.csv", "0,3,4\n3,0,7\n4,7,0\n");
    write("near.csv", "1,0\n0,1\n");
    write("gap1.csv", "0\n1\n");
    write("gap4.csv", "0\n4\n");
    write("pairs.csv", "0\n1\n10\n11\n");
    write("costs.csv", "2,6\n6,4\n");
    write("cut.csv", "inf,inf\n1,2\n");
    write("signed.csv", "0,-1\n-1,0\n");
    write("heavy.csv", "1,1\n");
    write("huge.csv", "0\n1e200\n");
  }

  void write_cloud(const std::string& name, int count, unsigned seed) const {
    std::mt19937 random(seed);
    std::string text;
    for (int k = 0; k < 3 * count; ++k) {
      text += std::to_string(random() % 1000) + (k % 3 == 2 ? '\n' : ',');
    }
    write(name, text);
  }
};

}  // namespace

TEST_CASE("the JSON of an alignment has every scalar of the result") {
  const auto result = AlignFolder().solve("gap1.csv gap4.csv --cost costs.csv --alpha 0.25");

  CHECK(result.size() == 11);
  CHECK(result.at("status") == "converged");
  CHECK(result.at("structure_cost") == 4.5);
  CHECK(result.at("feature_cost") == 3.0);
  CHECK(result.at("objective") == 0.25 * 4.5 + 0.75 * 3);
  CHECK(result.at("mass") == 1.0);
  CHECK(result.at("gap") < 1e-12);
  CHECK(result.at("marginal_error") < 1e-12);
  CHECK(result.at("iterations").is_number_integer());
  CHECK(result.at("seconds") >= 0);
  CHECK((result.at("lower_bound") > 3.37 && result.at("lower_bound") <= result.at("objective")));
  CHECK(result.at("start_objectives").at(0) >= result.at("objective"));
}

TEST_CASE("a shape is matched with its shuffled copy in another space") {
  const AlignFolder space;
  const std::string problem =
      GENERATE(as<std::string>(), "flat.csv solid.npy", "flat_d.csv solid_d.csv --distances",
               "flat.csv unbent.csv --neighbours 1 --loss absolute");
  const std::string backend = GENERATE(as<std::string>(), "", " --epsilon 0.01");
  CAPTURE(problem, backend);
  space.write("unbent.csv", "-4\n0\n3\n");

  CHECK(space.get("structure_cost", problem + backend + " --plan P.NPY --picture plan.png") < 1e-4);

  const Matrix expected = Matrix{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}} / 3;
  CHECK(space.table("P.NPY").isApprox(expected, 1e-5));
  CHECK(space.read("plan.png").starts_with("\x89PNG"));
}

TEST_CASE("each option of kantor-align reaches the solver") {
  // Between two pairs of points, half the mass meets the loss between their two distances.
  const auto [arguments, member, expected] = GENERATE(table<std::string, std::string, double>({
      {"gap1.csv gap4.csv", "objective", 4.5},
      {"gap1.csv gap4.csv --loss Absolute --threads 2", "objective", 1.5},
      {"gap1.csv gap4.csv --loss kl --structure-offset 1", "objective", std::log(0.4) + 1.5},
      {"gap1.csv gap4.csv --loss kl --structure-offset 1 --neighbours 1", "objective",
       std::log(0.4) + 1.5},
      {"gap1.csv gap4.csv --normalise", "objective", 0},
      {"gap1.csv gap4.csv --normalise --neighbours 1", "objective", 0},
      {"gap1.csv gap4.csv --neighbours 1 --hops", "objective", 0},
      {"near.csv gap4.csv --metric manhattan", "objective", 2},
      {"gap1.csv gap4.csv --metric squared-euclidean", "objective", 112.5},
      {"flat.csv line.csv", "objective", 8.0 / 9},
      {"flat_d.csv line_d.csv --distances", "objective", 8.0 / 9},
      {"flat_d.csv line_d.csv --distances --neighbours 1", "objective", 0},
      {"gap1.csv gap4.csv --source-weights heavy.csv --target-weights heavy.csv", "objective", 18},
      {"gap1.csv gap4.csv --cost costs.csv", "objective", 3.75},
      {"gap1.csv gap4.csv --cost costs.csv --alpha 0 --offset 2", "objective", 5},
      {"gap1.csv gap4.csv --cost cut.csv --rule partial --mass 0.5", "feature_cost", 0.5},
      {"gap1.csv gap4.csv --rule unbalanced --tau inf", "objective", 4.5},
      {"gap1.csv gap1.csv --cost costs.csv --rule elastic --offset -3", "mass", 0.5},
      {"gap1.csv gap1.csv --cost costs.csv --rule elastic --offset -5", "mass", 1},
      // So much entropy spreads the mass evenly over the losses 0, 1, 16 and 9.
      {"gap1.csv gap4.csv --epsilon 1e6", "structure_cost", 6.5},
  }));
  CAPTURE(arguments);

  CHECK_THAT(AlignFolder().get(member.c_str(), arguments), WithinAbs(expected, 1e-4));
}

TEST_CASE("the search and restarts improve on one descent, and a seed fixes them") {
  const AlignFolder space;
  space.write_cloud("a.csv", 40, 1);
  space.write_cloud("b.csv", 30, 2);
  const auto plan = [&](const std::string& options) {
    REQUIRE(space.run("a.csv b.csv --plan plan.csv --restarts 30 " + options).status == 0);
    return space.read("plan.csv");
  };

  const std::string half = "a.csv b.csv --rule partial --mass 0.5";
  const double one_descent = space.get("objective", half + " --search quick");
  CHECK(space.get("objective", half) < one_descent);
  CHECK(space.get("objective", half + " --search quick --restarts 30") < one_descent);
  CHECK(plan("--seed 5 --threads 1") == plan("--seed 5 --threads 2"));
  CHECK(space.get("iterations", "a.csv b.csv --restarts 30 --seed 5") !=
        space.get("iterations", "a.csv b.csv --restarts 30 --seed 6"));
}

TEST_CASE("the limits of kantor-align are those of the descent") {
  const AlignFolder space;
  space.write_cloud("a.csv", 40, 1);
  space.write_cloud("b.csv", 30, 2);

  const Outcome outcome =
      space.run("a.csv b.csv --search quick --max-iterations 1 --json --plan plan.csv");

  CHECK(outcome.status == 1);
  CHECK(nlohmann::json::parse(outcome.out).at("status") == "iteration_limit");
  space.check_untouched();
  CHECK(space.get("iterations", "a.csv b.csv --epsilon 1e4 --tolerance 0.5") <
        space.get("iterations", "a.csv b.csv --epsilon 1e4"));
}

TEST_CASE("an infeasible alignment exits with 1 and changes no file") {
  const AlignFolder space;
  const std::string options = GENERATE(as<std::string>(), "--cost cut.csv --alpha 1",
                                       "--cost cut.csv --epsilon 1", "--rule partial --mass 2");

  const Outcome outcome =
      space.run("gap1.csv gap4.csv --json --plan plan.csv --picture plan.png " + options);

  CHECK(outcome.status == 1);
  CHECK(nlohmann::json::parse(outcome.out).at("objective").is_null());
  CHECK_THAT(outcome.err, ContainsSubstring("infeasible"));
  space.check_untouched();
}

TEST_CASE("a surprising alignment is solved and explained") {
  const auto [arguments, note] = GENERATE(table<std::string, std::string>({
      {"gap1.csv gap4.csv --rule elastic", "give --cost and a negative --offset"},
      {"gap1.csv gap4.csv --rule elastic --cost costs.csv --offset -1", "--offset below -2"},
      {"gap1.csv gap4.csv --rule elastic --cost signed.csv --alpha 1", "--alpha 1"},
      {"pairs.csv line.csv --neighbours 1",
       "pairs.csv: the graph of --neighbours 1 is in separate"},
      {"pairs.csv line.csv --neighbours 2", "line.csv: --neighbours 2 joins every pair"},
      {"flat_d.csv line.csv", "flat_d.csv: read as points"},
  }));
  CAPTURE(arguments);

  const Outcome outcome = AlignFolder().run(arguments + " --picture plan.png");

  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, ContainsSubstring(note));
}

TEST_CASE("bad input to kantor-align exits with 2, names the cause and changes no file") {
  const AlignFolder space;
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"flat.csv", "SOURCE and TARGET"},
      {"flat.csv absent.csv", "absent.csv: cannot be opened"},
      {"flat.csv plan.csv", "is an input"},
      {"flat.csv huge.csv", "huge.csv: values as large as"},
      {"flat.csv line.csv --metric cosine", "flat.csv: point 0"},
      {"near.csv gap4.csv --metric correlation", "gap4.csv: point 0, counting from 0, is 0 in"},
      {"flat.csv line_d.csv --distances", "flat.csv: is 3 x 2"},
      {"cut.csv line_d.csv --distances", "distances must be finite"},
      {"flat_d.csv line_d.csv --distances --metric cosine", "--metric applies to points"},
      {"signed.csv line_d.csv --distances --neighbours 1", "signed.csv: holds -1"},
      {"signed.csv line_d.csv --distances --loss kl", "signed.csv: --loss kl"},
      {"flat.csv line.csv --loss kl", "--structure-offset C, for any C above 0"},
      {"flat.csv line.csv --loss huber", "not one of squared, absolute, kl"},
      {"flat.csv line.csv --structure-offset 1", "requires --loss kl"},
      {"flat.csv line.csv --neighbours 0", "whole number of 1 or more"},
      {"flat.csv line.csv --hops", "requires --neighbours"},
      {"flat.csv line.csv --alpha 0.5", "requires --cost"},
      {"flat.csv line.csv --offset -1", "requires --cost"},
      {"flat.csv line.csv --seed 1", "requires --restarts"},
      {"flat.csv line.csv --restarts 1.5", "whole number"},
      {"flat.csv line.csv --mass 0.5", "requires --rule partial"},
      {"flat.csv line.csv --rule partial --mass inf", "--mass"},
      {"flat.csv line.csv --cost costs.csv", "costs.csv: is 2 x 2"},
      {"gap1.csv gap4.csv --cost costs.csv --alpha 2", "from 0 to 1"},
      {"gap1.csv gap4.csv --source-weights heavy.csv --rule unbalanced --tau inf", "finite --tau"},
      {"gap1.csv gap4.csv --source-weights heavy.csv", "--target-weights with equal totals"},
  }));

  space.check_bad_input(arguments + " --json --plan plan.csv --picture plan.png", cause);
}

TEST_CASE("a long alignment shows progress and stops at Ctrl-C") {
  const AlignFolder space;
  space.write_cloud("a.csv", 60, 1);
  space.write_cloud("b.csv", 50, 2);

  Process process(KANTOR_ALIGN, "a.csv b.csv --restarts 1000000 --json --plan plan.csv", space);
  const Outcome outcome = process.interrupt_after(" s: ");

  CHECK(outcome.status == 1);
  CHECK(nlohmann::json::parse(outcome.out).at("status") == "stopped");
  CHECK_THAT(outcome.err, ContainsSubstring("iterations") && ContainsSubstring("interrupted"));
  space.check_untouched();
}

TEST_CASE("kantor-align carries names, labels and coordinates through the plan") {
  const AlignFolder space;
  space.write("a.csv", ",x,y\nA,0,0\nB,3,0\nC,0,4\n");
  space.write("b.csv", ",u,v,w\nC,1,1,5\nA,1,1,1\nB,1,4,1\n");
  space.write("ya.csv", "cell,type\nC,T cell\nB,\nA,B cell\n");
  space.write("yb.csv", "T cell\nT cell\nB cell\n");

  const auto result = space.solve(
      "a.csv b.csv --source-labels ya.csv --target-labels yb.csv --paired --plan plan.csv "
      "--picture plan.png "
      "--target-predictions tb.csv --source-predictions ta.csv --source-projection pa.csv "
      "--target-projection pb.npy");

  CHECK_THAT(space.read("plan.csv"),
             ContainsSubstring("\nA,A,0.33") && ContainsSubstring("\nC,C,0.33"));
  CHECK(space.read("tb.csv") == "name,label\nC,T cell\nA,B cell\nB,\"\"\n");
  CHECK(space.read("ta.csv") == "name,label\nA,T cell\nB,B cell\nC,T cell\n");
  CHECK(space.read("pa.csv").starts_with("name,u,v,w\nA,1,1,1\n"));
  CHECK(space.table("pb.npy").isApprox(Matrix{{0, 4}, {0, 0}, {3, 0}}));
  CHECK_THAT(result.at("label_agreement").get<double>(), WithinAbs(1.0 / 3, 1e-12));
  CHECK(result.at("foscttm") == 0.0);
  // In the order of the files, each is taken for the next corner.
  CHECK_THAT(space.get("foscttm", "a.csv b.csv --paired --by-position"), WithinAbs(0.75, 1e-12));
}

TEST_CASE("a lazy plan carries labels and coordinates as a stored one does") {
  const AlignFolder space;
  // There are more classes than one pass over a lazy plan counts.
  constexpr int count = 40;
  std::string labels;
  for (int k = 0; k < count; ++k) labels += k == 3 ? "NA\n" : fmt::format("class{}\n", k % 37);
  space.write("y.csv", "label\n" + labels);
  std::string points;
  std::string distances;
  const auto place = [](int k) { return k * k; };
  for (int i = 0; i < count; ++i) {
    points += fmt::format("{}\n", place(i));
    for (int k = 0; k < count; ++k)
      distances += fmt::format("{}{}", std::abs(place(i) - place(k)), k + 1 < count ? ',' : '\n');
  }
  space.write("x.csv", points);
  space.write("d.csv", distances);
  const auto carried = [&](const std::string& problem) {
    const std::string options =
        " --normalise --epsilon 0.001 --source-labels y.csv --target-labels y.csv "
        "--header=source-labels --header=target-labels --target-predictions t.csv "
        "--source-predictions s.csv --plan p.npy";
    REQUIRE(space.run(problem + options).status == 0);
    return space.read("t.csv") + space.read("s.csv");
  };

  const std::string stored = carried("d.csv d.csv --distances");
  CHECK(carried("x.csv x.csv --target-projection moved.npy") == stored);

  CHECK_THAT(stored, ContainsSubstring("class9") && ContainsSubstring("class30"));
  CHECK(space.table("moved.npy")
            .isApprox(count * space.table("p.npy").transpose() * space.table("x.csv"), 1e-5));
}

TEST_CASE("kantor-align descends from a given plan") {
  const AlignFolder space;
  space.write("a.csv", ",x\nA,0\nB,1\n");
  // Both matchings are optimal, so each start is also the answer.
  for (const std::string pairs : {"A,0,0.5\nB,1,0.5\n", "A,1,0.5\nB,0,0.5\n"}) {
    space.write("start.csv", "source,target,mass\n" + pairs);
    REQUIRE(space.run("a.csv gap1.csv --start start.csv --plan p.npy").status == 0);
    REQUIRE(space.run("a.csv gap1.csv --start p.npy --plan plan.csv").status == 0);
    CHECK(space.read("plan.csv") == space.read("start.csv"));
  }
  space.write("start.csv", "source,target\nA,0\nZ,1\n");
  CHECK_THAT(space.run("a.csv gap1.csv --start start.csv").err,
             ContainsSubstring("line 3: \"Z\" is none of the 2 rows"));
  CHECK_THAT(space.run("a.csv gap1.csv --start flat_d.csv").err,
             ContainsSubstring("is 3 x 3, but needs"));
}

TEST_CASE("a graph reads the same as a list of edges or as a matrix") {
  const AlignFolder space;
  // A path with the lengths 1, 2 and 4, which has no symmetry.
  space.write("a.txt", "from\tto\tlength\nP\tQ\t1\nQ\tR\t2\nR\tS\t4\n");
  const auto [name, content, ends] = GENERATE(table<std::string, std::string, std::string>({
      {"b.csv", "4,3,1\n3,2,2\n1,2,4\n2,3,2\n", "41"},
      {"b.csv", ",source,target,weight\n0,w,x,1.0\n1,y,x,2.0\n2,y,z,4.0\n", "wz"},
      {"b.txt", "\"from\" \"to\" \"w\"\n\"1\" 5 6 1\n\"2\" 6 7 2\n\"3\" 7 8 4\n", "58"},
      {"b.csv", ",0,1,2\n0,5,6,1\n1,6,7,2\n2,7,8,4\n", "58"},
      {"b.csv", "0,1,2\nu,v,1\nv,w,2\nw,x,4\n", "ux"},
      {"b.txt", "0 1 {'weight': 1}\n1 2 {'colour': 3, 'weight': 2}\n2 3 {'weight': 4}\n", "03"},
      {"b.csv", "0E+00,1,1\n1E+00,2,2\n2E+00,3,4\n", "03"},
      {"b.csv", "0,1,0,0\n1,0,2,0\n0,2,0,4\n0,0,4,0\n", "03"},
      {"b.mtx", "%%MatrixMarket matrix coordinate real symmetric\n4 4 3\n2 1 4\n3 2 2\n4 3 1\n",
       "30"},
      {"b.npy", npy_file("<i4", "(3, 3)", bytes_of<int>({5, 6, 1, 6, 7, 2, 7, 8, 4})), "58"},
  }));
  CAPTURE(content);
  space.write(name, content);

  for (const std::string structure : {"", " --adjacency"}) {
    CHECK_THAT(
        space.get("objective", fmt::format("a.txt {} --graphs --plan plan.csv{}", name, structure)),
        WithinAbs(0, 1e-12));
    CHECK_THAT(space.read("plan.csv"), ContainsSubstring(fmt::format("P,{},0.25", ends[0])) &&
                                           ContainsSubstring(fmt::format("S,{},0.25", ends[1])));
  }
}

TEST_CASE("a graph's paths add lengths or count hops, and a doubtful list is refused") {
  const AlignFolder space;
  space.write("long.csv", "0 1 4\n");
  space.write("short.csv", "0 1\n");
  CHECK(space.get("objective", "long.csv short.csv --graphs") == 4.5);
  CHECK(space.get("objective", "long.csv short.csv --graphs --hops") == 0.0);
  CHECK(space.get("objective", "long.csv short.csv --graphs --adjacency --normalise") == 0.0);
  CHECK(space.get("objective", "long.csv short.csv --graphs --adjacency --loss absolute") == 1.5);
  const auto messages_for = [&](const std::string& edges) {
    space.write("bad.csv", edges);
    return space.run("bad.csv short.csv --graphs").err;
  };
  CHECK_THAT(messages_for("gene,partner\nA,B\nB,C\n"), ContainsSubstring("--header=source"));
  CHECK_THAT(messages_for("0,1,0\n0,0,1\n1,0,0\n"),
             ContainsSubstring("bad.csv: 3 nodes and 3 edges"));
  CHECK_THAT(messages_for("0,1,0\n0,0,1\n0,0,0\n"), ContainsSubstring("in separate parts"));
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  CHECK_THAT(messages_for(banner + "3 3 3\n1 1 2\n1 2 1\n2 3 0\n"),
             ContainsSubstring("bad.csv: 3 nodes and 2 edges"));
  CHECK_THAT(messages_for(banner + "2 3 1\n1 2 -4\n"), ContainsSubstring("is 2 x 3, from -4 to 0"));
  CHECK_THAT(messages_for(banner + "9000000000 9000000000 1\n1 1 5\n"),
             ContainsSubstring("use a part of it"));
  CHECK_THAT(messages_for("0 1 {}\n1 2 {}\n"), ContainsSubstring("bad.csv: 3 nodes and 2 edges"));
  CHECK_THAT(messages_for("0,1\n#DIV/0!,2\n"), ContainsSubstring("failed cell"));
  CHECK_THAT(messages_for("A,B,1\nB,A,2\n"), ContainsSubstring("a second length"));
  CHECK_THAT(messages_for("A,B,1\nB,C,-2\n"), ContainsSubstring("line 2"));
  CHECK_THAT(messages_for("A,B\nC\nB,C\n"), ContainsSubstring("line 2"));
}

TEST_CASE("named distances and costs are put in the order of their points") {
  const AlignFolder space;
  space.write("d.csv", ",C,A,B\nA,4,0,3\nB,5,3,0\nC,0,4,5\n");
  space.write("c.csv", ",0,1,2\nC,0,9,9\nA,9,0,9\nB,9,9,0\n");
  CHECK_THAT(space.get("objective", "d.csv solid_d.csv --distances --cost c.csv"),
             WithinAbs(0, 1e-12));
}
