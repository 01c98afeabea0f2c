// Packed files, Matrix Market, and the formats that are only named.
#include <sys/resource.h>

#include <string>

#include "arrays.hpp"
#include "io/input.hpp"
#include "program_folder.hpp"

using namespace kantor::programs;
using namespace std::string_literals;

namespace {

Matrix values_in(const std::string& name, const std::string& content) {
  const Folder folder;
  folder.write(name, content);
  return read_array(folder / name).values;
}

std::string small_array() { return npy_file("<i4", "(2, 2)", bytes_of<int>({5, 0, 0, 7})); }

}  // namespace

TEST_CASE("a table reads the same in each kind of file") {
  const std::string market =
      "%%MatrixMarket matrix coordinate integer general\n% a comment\n2 2 2\n1 1 5\n2 2 7\n";
  const auto [name, content] = GENERATE_COPY(table<std::string, std::string>({
      {"x.mtx", market},
      {"x.txt", market},
      {"x.mtx", "%%MatrixMarket matrix array unsigned-integer general\n%" + std::string(2000, 'c') +
                    "\n2 2\n5\n0\n0\n7\n"},
      {"x.mtx.gz", gzip_file(market)},
      {"x.mtx", "%%MatrixMarket matrix array real general\r\n2 2\r\n5\r\n0\r\n0\r\n7e0\r\n"},
      {"x.csv.gz", gzip_file("a,b\n5,0\n0,7\n")},
      {"x.csv.gz", gzip_file("5,0\n") + gzip_file("0,7\n")},
      {"x.npy.gz", gzip_file(small_array())},
      {"x.NPZ", zip_file({{"arr_0.npy", small_array()}})},
      {"x.mat", "5 0\n0 7\n"},
  }));
  CAPTURE(name);

  CHECK(same(values_in(name, content), Matrix{{5, 0}, {0, 7}}));
}

TEST_CASE("a file that cannot be read is refused with its kind, and the way out") {
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  const auto [name, content, cause] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"x.xlsx", zip_file({{"xl/workbook.xml", "<a/>"}}),
       "spreadsheet (.xlsx, .xls, .ods); save the sheet as CSV"},
      {"x.h5ad", "\x89HDF\r\n\x1A\n\0"s, "(.h5ad); export it in Python"},
      {"x.mat", "MATLAB 5.0 MAT-file", "(.mat); export the matrix with writematrix"},
      {"x.rds", gzip_file("X\n\0\0\0\3"s), "write.csv"},
      {"x.csv", "\xFF\xFE\x31\0\n\0"s, "UTF-16"},
      {"x.csv", "\x89PNG\r\n", "is an image"},
      {"x.npz", zip_file({{"a.npy", small_array()}, {"b.npy", small_array()}}), "holds 2 arrays"},
      {"x.npz", zip_file({{"indptr.npy", small_array()}, {"data.npy", small_array()}}), "mmwrite"},
      {"x.csv.gz", gzip_file("1,2\n3,4\n").substr(0, 20), "cut short"},
      {"x.mtx", banner + "2 2 2\n1 1 5\n", "lists 1 entries, and its header claims 2"},
      {"x.mtx", banner + "2 2 1\n1 1 5\n2 2 7\n", "lists 2 entries"},
      {"x.mtx", banner + "2 2 1\n3 1 5\n", "damaged"},
      {"x.mtx", banner + "2 2 1\n1 1 5,5\n", "line 3"},
      {"x.mtx", banner + "2000000000 2000000000 1\n1 1 5\n", "GB of memory"},
      {"x.mtx", "%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 5 6\n", "complex"},
  }));
  CAPTURE(name);

  CHECK_THROWS_WITH(values_in(name, content), ContainsSubstring(cause));
}

TEST_CASE("what a small file unpacks to is held against the limits") {
  const ProgramFolder space(KANTOR_TRANSPORT);
  std::string claim = zip_file({{"a.npy", small_array()}});
  claim[22 + 3] = claim[claim.find("PK\1\2") + 24 + 3] = '\x7F';  // The top byte of its size.
  space.write("x.npz", claim);
  CHECK_THAT(space.run("--cost x.npz").err, ContainsSubstring("unpacks to more than 2 GB"));

  const std::string member = gzip_file(std::string(1'000'000, '1'));
  std::string bomb;
  for (int k = 0; k < 600; ++k) bomb += member;
  space.write("x.gz", bomb);
  const Outcome outcome = Process(KANTOR_TRANSPORT, "--cost x.gz", space, [] {
                            const rlimit limit{400'000'000, 400'000'000};
                            setrlimit(RLIMIT_DATA, &limit);
                          }).finish();
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, ContainsSubstring("x.gz: needs") && ContainsSubstring("GB of memory"));

  space.write("x.gz", bomb + bomb + bomb + bomb);
  CHECK_THAT(space.run("--cost x.gz").err, ContainsSubstring("unpacks to more than 2 GB"));
}
