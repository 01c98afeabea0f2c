#include "io/npy.hpp"

#include <cstdint>
#include <limits>
#include <sstream>
#include <string>

#include "arrays.hpp"
#include "io/error.hpp"
#include "support/catch.hpp"

using namespace kantor::programs;

namespace {

Matrix read(const std::string& file) {
  std::istringstream stream(file);
  return read_npy(stream).values;
}

template <class T>
void check_extremes(char kind) {
  const std::string type =
      std::string(sizeof(T) == 1 ? "|" : "<") + kind + std::to_string(sizeof(T));
  CAPTURE(type);
  const T low = std::numeric_limits<T>::lowest();
  const T high = std::numeric_limits<T>::max();
  CHECK(same(read(npy_file(type, "(2, 2)", bytes_of<T>({low, 1, 2, high}))),
             Matrix{{static_cast<double>(low), 1}, {2, static_cast<double>(high)}}));
}

}  // namespace

TEST_CASE("every real, integer and boolean NumPy type is read") {
  check_extremes<float>('f');
  check_extremes<double>('f');
  check_extremes<std::int8_t>('i');
  check_extremes<std::int16_t>('i');
  check_extremes<std::int32_t>('i');
  check_extremes<std::int64_t>('i');
  check_extremes<std::uint8_t>('u');
  check_extremes<std::uint16_t>('u');
  check_extremes<std::uint32_t>('u');
  check_extremes<std::uint64_t>('u');
  CHECK(same(read(npy_file("|b1", "(1, 2)", {1, 0})), Matrix{{1, 0}}));
  CHECK(same(read(npy_file("<f2", "(1, 2)", bytes_of<std::uint16_t>({0x3e00, 0xc000}))),
             Matrix{{1.5, -2}}));
  CHECK(same(read(npy_file(">i2", "(1, 2)", {1, 2, 0, 3})), Matrix{{258, 3}}));
}

TEST_CASE("further axes are flattened alike in either storage order") {
  // x[i, j, k] = 6 i + 3 j + k.
  const Matrix flat{{0, 1, 2, 3, 4, 5}, {6, 7, 8, 9, 10, 11}};
  CHECK(same(read(npy_file("|u1", "(2, 2, 3)", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})), flat));
  CHECK(
      same(read(npy_file("|u1", "(2, 2, 3)", {0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11}, true)), flat));
}

TEST_CASE("a NumPy vector is a column, and a scalar is one number") {
  CHECK(same(read(npy_file("|u1", "(2,)", {4, 5})), Matrix{{4.0}, {5.0}}));
  CHECK(same(read(npy_file("|u1", "()", {4})), Matrix::Constant(1, 1, 4)));
}

TEST_CASE("every version and length of NumPy header is read") {
  const auto version = static_cast<char>(GENERATE(1, 2, 3));
  const auto length = GENERATE(as<std::size_t>(), 70, 182);
  CHECK(same(read(npy_file("|u1", "(1, 2)", {4, 5}, false, version, length)), Matrix{{4, 5}}));
}

TEST_CASE("a NumPy header reads the same however its writer spelt it") {
  const std::string header =
      GENERATE(as<std::string>(), "{'shape': (1, 2), 'fortran_order': False, 'descr': '|u1'}",
               R"({"descr":"<u1","fortran_order":False,"shape":(1,2,)})",
               "{'descr': '=u1', 'fortran_order': False, 'shape': (1L, 2L), }",
               "{ 'descr' : 'u1',\n\t'fortran_order' : True , 'shape' : ( 1 , 2 ) }");
  CAPTURE(header);
  CHECK(same(read(npy_with_header(header, {4, 5})), Matrix{{4, 5}}));
}

TEST_CASE("any byte but 0 is true in a NumPy array") {
  CHECK(same(read(npy_file("|b1", "(1, 3)", {'\xFF', 0, 2})), Matrix{{1, 0, 1}}));
}

TEST_CASE("a long double is read unless it would become an infinity") {
  using Long = std::numeric_limits<long double>;
  const std::string type = "<f" + std::to_string(sizeof(long double));
  CHECK(same(read(npy_file(type, "(1, 2)", bytes_of<long double>({1.5L, Long::infinity()}))),
             Matrix{{1.5, std::numeric_limits<double>::infinity()}}));
  if constexpr (Long::max_exponent > std::numeric_limits<double>::max_exponent) {
    CHECK_THROWS_WITH(read(npy_file(type, "(1, 2)", bytes_of<long double>({1, Long::max()}))),
                      ContainsSubstring("[0, 1] is too large"));
  }
}

TEST_CASE("large integers keep their places in either storage order") {
  constexpr std::int64_t large = (std::int64_t{1} << 60) + 1;
  std::istringstream stream(
      npy_file("<i8", "(1, 2, 2)", bytes_of<std::int64_t>({0, large, 0, 0}), true));
  CHECK(read_npy(stream).large_integers == decltype(Table::large_integers){{2, large}});
}

TEST_CASE("a damaged NumPy header is refused") {
  const std::string start = "{'descr': '|u1', 'fortran_order': False";
  for (const std::string& header :
       {std::string(40, ' '), start + "}", start + ", 'shape':}", start + ", 'shape': (2.9,)}",
        start + ", 'shape': (-2,)}", start + ", 'shape': (1 2)}", start + ", 'shape': (2,,)}",
        start + ", 'shape': (18446744073709551618,)}", start + ", 'shape': (2,), 'shape': (1,)}",
        start + ", 'shape': (2,), 'other': 1}", start + ", 'shape': (2,)} x", start + ", 'sha"}) {
    CAPTURE(header);
    CHECK_THROWS_WITH(read(npy_with_header(header, {4, 5})),
                      ContainsSubstring("header is damaged"));
  }
  for (const std::string& type : {std::string(), "<f" + std::string(9000, '8')}) {
    CHECK_THROWS_AS(read(npy_file(type, "(2,)", {4, 5}, false, 1, 9100)), UserError);
  }
}

TEST_CASE("a bad NumPy file is refused with the cause") {
  const std::string two = bytes_of<double>({1, 2});
  const auto refused = [](const std::string& file, const std::string& cause) {
    CHECK_THROWS_WITH(read(file), ContainsSubstring(cause));
  };
  refused("", "not a NumPy file");
  refused("1,2\n3,4\n5,6\n", "not a NumPy file");
  refused(npy_file("<f8", "(2,)", two).substr(0, 40), "cut short");
  refused(npy_file("<f8", "(3,)", two), "truncated");
  refused(npy_file("<f8", "(1,)", two), "more than one array");
  refused(npy_file("<f8", "(1000000, 1000000)", two), "truncated");
  refused(npy_file("<f8", "(9223372036854775809, 2)", two), "truncated");  // 2, modulo 2^64.
  refused(npy_file("<f8", "(0, 2)", ""), "no numbers");
  refused(npy_file("<c16", "(1,)", two), "complex");
  refused(npy_file("|O", "(2,)", two), "not a plain array");
  refused(npy_with_header("{'descr': [('x', '<f8')], 'fortran_order': False, 'shape': (2,)}", two),
          "named fields");
  refused(npy_file("<f8", "(2,)", two, false, 4), "version 4.0");
  refused(
      npy_file("<f8", "(1, 2)", bytes_of<double>({1, std::numeric_limits<double>::quiet_NaN()})),
      "[0, 1] is NaN");
}
