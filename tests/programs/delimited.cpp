#include "io/delimited.hpp"

#include <limits>
#include <string>
#include <vector>

#include "arrays.hpp"
#include "io/error.hpp"
#include "support/catch.hpp"

using namespace kantor::programs;

TEST_CASE("a table reads the same however it was saved") {
  // clang-format off
  const std::string text = GENERATE(as<std::string>(),
      "1.5,-2\n30,0.25\n",
      "1.5,-2\n30,0.25",
      "1.5,-2\r\n30,0.25\r\n",
      "1.5,-2\r30,0.25\r",
      "\xEF\xBB\xBF" "1.5,-2\n30,0.25\n",
      "1.5;-2\n30;0.25\n",
      "1.5\t-2\n30\t0.25\n",
      "1.5|-2\n30|0.25\n",
      "  1.5    -2 \n 30 \t 0.25\n",
      "1.5 , -2\n30, 0.25\n",
      "1.5,\t-2\n30,\t0.25\n",
      "\"1.5\",\"-2\"\n\" 30\",\"0.25\"\n",
      "Survey,\n,\n1.5,-2\n\n  \n30,0.25\n,\n,,\n",
      "1.5,-2,\n30,0.25,\n",
      ",1.5,-2\n,30,0.25\n",
      "+1.5,\xE2\x88\x92" "2\n3E+01,.25\n",
      "x,y\n1.5,-2\n30,0.25\n",
      "\u03B11,\u03B12\n1.5,-2\n30,0.25\n",
      "x1 x2\n1.5 -2\n30 0.25\n",
      "x,y\n,cm\n1.5,-2\n30,0.25\n",
      "\"width,\nin cm\",\"height\"\n1.5,-2\n30,0.25\n",
      "# x y\n1.5 -2\n# more\n30 0.25\n",
      "Survey of 2024\n\n1.5,-2\n30,0.25\n",
      "\"An open quote\n1.5,-2\n30,0.25\n",
      "Rows,2\nExported,2024-05-01\nx,y\n1.5,-2\n30,0.25\n",
      "sep=;\nx;y\n1.5;-2\n30;0.25\n",
      "1,5;-2\n30;0,25\n",
      "1,500\t-2\n30\t0,250\n",
      "1,5 -2\n30 0,25\n",
      "\"1,5\",-2\n30,\"0,25\"\n",
      ",0,1\n0,1.5,-2\n1,30,0.25\n",
      ",x,y\n7,1.5,-2\n3,30,0.25\n",
      "\"\",\"V1\",\"V2\"\n\"1\",1.5,-2\n\"2\",30,0.25\n",
      "id,x,y\n,cm,cm\n7,1.5,-2\n3,30,0.25\n",
      "ID;x;y\nParis;1.5;-2\nRome;30;0.25\n",
      "Paris,1.5,-2\nRome,30,0.25\n",
      "town,x,y\nNew York,1.5,-2\n,,\nRome,30,0.25\n",
      "date,x,y\n2024-05-01,1.5,-2\n2024-05-02,30,0.25\n",
      "Survey,,\n,,\nname,x,y\nParis,1.5,-2\nRome,30,0.25\n",
      "cell_id,PC1,PC2\n101,1.5,-2\n102,30,0.25\n",
      "id,x,y,notes\n101,1.5,-2,\n102,30,0.25,\n",
      ",Unnamed: 0,PC_1,PC_2\n0,7,1.5,-2\n1,3,30,0.25\n",
      ",barcode,PC1,PC2\n0,AAAC-1,1.5,-2\n1,AAAG-1,30,0.25\n",
      ",Cd4,0610007P14Rik\nc1,1.5,-2\nc2,30,0.25\n",
      ",400,500\nc1,1.5,-2\nc2,30,0.25\n",
      "#,x,y\n1,1.5,-2\n2,30,0.25\n",
      ",,x,y\na,1,1.5,-2\na,2,30,0.25\n",
      "x,y,id\n1.5,-2,7\n30,0.25,3\n",
      "heat_idx,y\n1.5,-2\n30,0.25\n",
      ",101,102\n7,1.5,-2\n3,30,0.25\n",
      "2019\t2020\na\t1.5\t-2\nb\t30\t0.25\n",
      "Datum;x;y\n01.01.2020;1,5;-2\n02.01.2020;30;0,25\n",
      "Survey,,\nname,x,y\nParis,1.5,-2\nRome,30,0.25\n",
      "0h,24h\n1.5,-2\n30,0.25\n",
      "L\xE4nge,Gr\xF6\xDF" "e\n1.5,-2\n30,0.25\n",
      "\"PC1\" \"PC2\"\n\"AAAC-1\" 1.5 -2\n\"AAAG-1\" 30 0.25\n",
      "\"x\" \"y\"\n\"3\" 1.5 -2\n\"17\" 30 0.25\n",
      "\"1\" \"2\"\n\"1\" 1.5 -2\n\"2\" 30 0.25\n",
      "x\ty\n3\t1.5\t-2\n17\t30\t0.25\n",
      "x y\n1 1.5 -2\n2 30 0.25\n",
      "x,y\n1.5,-2\n#7,8\n30,0.25\n");
  // clang-format on
  CAPTURE(text);

  CHECK(same(read_delimited(text).values, Matrix{{1.5, -2}, {30, 0.25}}));
}

TEST_CASE("a single row, column or number is a table") {
  CHECK(same(read_delimited("1,2,3\n").values, Matrix{{1, 2, 3}}));
  CHECK(same(read_delimited("weight\n1\n2\n").values, Matrix{{1.0}, {2.0}}));
  CHECK(same(read_delimited("7").values, Matrix::Constant(1, 1, 7)));
}

TEST_CASE("a first row of infinities is data") {
  const double inf = std::numeric_limits<double>::infinity();
  CHECK(same(read_delimited("inf,Infinity\n1,+INF\n").values, Matrix{{inf, inf}, {1, inf}}));
}

TEST_CASE("distances along a line are not mistaken for a header and an index") {
  const Table table = read_delimited("0,1,2,3\n1,0,1,2\n2,1,0,1\n3,2,1,0\n");
  CHECK(same(table.values, Matrix{{0, 1, 2, 3}, {1, 0, 1, 2}, {2, 1, 0, 1}, {3, 2, 1, 0}}));
}

TEST_CASE("plain integers and short tables are data") {
  CHECK(same(read_delimited("1,5\n2,25\n3,75\n4,2\n").values,
             Matrix{{1, 5}, {2, 25}, {3, 75}, {4, 2}}));
  for (const char* text : {"0 1\n2 3\n4 5\n", "0,1,2\n3,4,5\n6,7,8\n", "0,1\n1,0\n2,2\n"})
    CHECK(read_delimited(text).values.rows() == 3);
  CHECK(same(read_delimited("0,1\n1,0\n").values, Matrix{{0, 1}, {1, 0}}));
  CHECK(same(read_delimited("x,y\n0,0.5\n1,1.5\n2,0.1\n3,0.7\n").values.col(0),
             Matrix{{0.0}, {1.0}, {2.0}, {3.0}}));
  CHECK(same(read_delimited("1,2,3\n4,5,6\n7,8,9\n").values,
             Matrix{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}));
  CHECK(same(read_delimited("0,0\n1.5,2.5\n3.5,4.5\n0.5,1.5\n").values.row(0), Matrix{{0, 0}}));
  CHECK(read_delimited("0,1,2\n1,0,2.5\n2,2.5,0\n").values.rows() == 3);
  CHECK(same(read_delimited("a,b\nTrue,False\nFALSE,TRUE\n").values, Matrix{{1, 0}, {0, 1}}));
}

TEST_CASE("pandas' numbered header is evident above its floats") {
  const Table table = read_delimited("0,1\n.1,.2\n.3,.4\n.5,.6\n7.0,.8\n");
  CHECK(same(table.values, Matrix{{.1, .2}, {.3, .4}, {.5, .6}, {7, .8}}));
}

TEST_CASE("a table keeps its names, and says what was left out") {
  CHECK(read_delimited("1,2\n3,4\n").remarks.empty());

  const Table table =
      read_delimited("Survey\n,barcode,x,y\n0,\"A, 1\",1,2\n# more\n1,'=B,3,4\n,,,\n");
  CHECK(table.row_names == Names{"A, 1", "=B"});
  CHECK(table.column_names == Names{"x", "y"});
  CHECK(table.remarks == Names{"1 empty row left out", "header on line 2", "row names in column 2",
                               "1 column left out", "1 line above the rows left out",
                               "1 comment left out"});
}

TEST_CASE("a table with two readings is refused, and each option gives one") {
  struct Reading {
    std::string option;
    Format format;
    Matrix first_row;
  };
  const auto check = [](const std::string& text, const std::vector<Reading>& readings) {
    CAPTURE(text);
    for (const Reading& reading : readings) {
      CHECK_THROWS_WITH(read_delimited(text), ContainsSubstring(reading.option));
      CHECK(same(read_delimited(text, reading.format).values.row(0), reading.first_row));
    }
  };
  const auto header = [&](const std::string& text, const Matrix& top, const Matrix& next) {
    check(text, {{"--header=source", {.header = true}, next},
                 {"--no-header=source", {.header = false}, top}});
  };
  header("400,500,600\n.1,.2,.3\n.4,.5,.7\n", Matrix{{400, 500, 600}}, Matrix{{.1, .2, .3}});
  header("0,1,2\n5,7,9\n3,3,8\n", Matrix{{0, 1, 2}}, Matrix{{5, 7, 9}});
  header("0,1\n5,7\n3,3\n", Matrix{{0, 1}}, Matrix{{5, 7}});
  header("1,2,3,4\n.5,.6,.9,.8\n", Matrix{{1, 2, 3, 4}}, Matrix{{.5, .6, .9, .8}});
  header("2019,2020,2021\n5,7,8\n3,3,8\n", Matrix{{2019, 2020, 2021}}, Matrix{{5, 7, 8}});
  header("400.5,401.0,401.5\n.5,.7,.8\n.3,.3,.8\n", Matrix{{400.5, 401, 401.5}},
         Matrix{{.5, .7, .8}});
  header("land,2019,2020\nFR,3,4\nDE,5,6\n", Matrix{{2019, 2020}}, Matrix{{3, 4}});

  const auto index = [&](const std::string& text, const Matrix& row) {
    check(text, {{"--row-names=source", {.row_names = true}, row.rightCols(row.cols() - 1)},
                 {"--no-row-names=source", {.row_names = false}, row}});
  };
  index("0,.1,.2\n1,.3,.4\n2,.5,.6\n3,.7,.8\n", Matrix{{0, .1, .2}});
  index("x y\n3 1.5 2.5\n17 3.5 4.5\n40 1 2\n", Matrix{{3, 1.5, 2.5}});
  index("cell,PC1\n12,.5\n7,.1\n", Matrix{{12, .5}});
  index("well,PC1\n101,.5\n102,.1\n103,.7\n", Matrix{{101, .5}});
  index(",x\n0.5,1\n1.5,2\n", Matrix{{0.5, 1}});

  const auto decimal = [&](const std::string& text, const Matrix& comma, const Matrix& point) {
    check(text, {{"--decimal source=comma", {.decimal = ','}, comma},
                 {"--decimal source=point", {.decimal = '.'}, point}});
  };
  decimal("x\n1,5\n2,25\n3,75\n", Matrix{{1.5}}, Matrix{{1, 5}});
  decimal("Points, as measured\nx\n1,5\n2,25\n", Matrix{{1.5}}, Matrix{{1, 5}});
  decimal("0,25\n0,05\n0,7\n", Matrix{{0.25}}, Matrix{{0, 25}});
  decimal("1,234;2\n5,678;3\n", Matrix{{1.234, 2}}, Matrix{{1234, 2}});
  check("x;y\n1.234,5;2\n3;4\n", {{"--decimal source=", {.decimal = ','}, Matrix{{1234.5, 2}}}});
  check("x,y\n,\n1,2\n3,4\n",
        {{"--skip-empty-rows=source", {.skip_empty_rows = true}, Matrix{{1, 2}}}});
  check("x,400,500\n1,2,3\n", {{"--header=source", {.header = true}, Matrix{{1, 2, 3}}}});
  check("x,y,type\n1,2,B cell\n3,4,\n",
        {{"--columns source=", {.columns = "Y,1"}, Matrix{{2, 1}}}});
  check("id,kind,PC1,PC2,PC3\nA,B cell,1,2,3\nB,T,4,5,6\n",
        {{"--columns source=", {.columns = "PC1:PC2"}, Matrix{{1, 2}}}});
}

TEST_CASE("a file of fixed digits is refused wherever its last number is cut") {
  const std::string whole =
      GENERATE(as<std::string>(), "1.000000e+00 2.500000e-01\n3.000000e+00 4.000000e-03\n",
               "0.500000,0.250000\n0.125000,0.731234\n");
  for (std::size_t lost = 2; lost < 9; ++lost) {
    CAPTURE(whole, lost);
    CHECK_THROWS_AS(read_delimited(whole.substr(0, whole.size() - lost)), UserError);
  }
  CHECK(
      same(read_delimited(whole.substr(0, whole.size() - 1)).values, read_delimited(whole).values));
}

TEST_CASE("the numbering that R writes around a matrix is left out") {
  const Table table = read_delimited(R"("","1","2","3"
"1",0,3.5,4
"2",3.5,0,5
"3",4,5,0)");
  CHECK(same(table.values, Matrix{{0, 3.5, 4}, {3.5, 0, 5}, {4, 5, 0}}));
}

TEST_CASE("a damaged or ambiguous table is refused with the place and the cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "holds no numbers"},
      {"x,y\n", "holds no numbers"},
      {"1,2\r\n\r\n3,oops\r\n", "line 3, column 2: \"oops\" is not a number"},
      {"1,2\n3,nan\n", "line 2, column 2"},
      {"1,2\n3,1e999\n", "line 2, column 2"},
      {"1,2\n3,--4\n", "line 2, column 2"},
      {"1,2\n3\n", "line 2 ends at column 1"},
      {"1,2\n3,4,5\n", "line 2 ends at column 3"},
      {"1,2,3\n4,,6\n", "line 2, column 2: the cell is empty"},
      {"\t1\t2\n1\t\t3\n2\t3\t\n", "line 2, column 2: the cell is empty"},
      {"1,2\nTotal,2\n", "line 2, column 1: \"Total\""},
      {"id,x\na,2\nTotal,2\n", "line 3 may be a row of totals"},
      {",\n1,2\n3,4\n", "line 1 has only empty cells"},
      {",x,y\nA,1.5,\nB,1.5,2.5\n", "line 2, column 3"},
      {",x,y\nA,,\nB,,\nC,1.5,2.5\n", "line 2"},
      {"cell,x,y\nA,-,-\nB,1.5,2.5\n", "line 2, column 2"},
      {"A,,\nB,1.5,2.5\n", "line 1, column 2"},
      {"#a,1.5,2.5\nB,1.5,2.5\n", "line 1 starts with"},
      {"2000,2010,2015\n15,25,3\n45,55,8\n", "may be a header of numbers"},
      {",x\nA,n.d.\nB,1.5\n", "line 2, column 2"},
      {"x,y\n<0.1,<0.1\n1.5,2.5\n", "line 2, column 1"},
      {"id,x\na,2\nGrand Total,2\n", "line 3 may be a row of totals"},
      {"gene,0,6,24\nCd4,15,25,3\nCd8,4,4,1\n", "may be a header of numbers"},
      {"batch,cell,x\nb1,1,0.5\nb2,1,0.7\n", "column 2 may be an index"},
      {"1,2\n,\n3,4\n", "line 2 has only empty cells"},
      {"1\t2\n\t\n3\t4\n", "line 2 has only empty cells"},
      {"x\n1\n\"\"\n3\n", "line 3 has only empty cells"},
      {"1,5;2\n#NV;1,5\n4;5\n", "line 2 starts with \"#NV\""},
      {"id,x\n#a1,2\nb,3\n", "line 2 starts with \"#a1\""},
      {"x,y\n1,2\nx,y\n3,4\n", "line 3, column 1"},
      {"x,y\n1,5,2,5\n3,25,4,75\n", "may mark decimals"},
      {"1,2\n3,Gr\xF6\xDF\x1B\n", R"("Gr\xf6\xdf\x1b" is not a number)"},
      {"1,234;2\n5,678;3\n", "decimals or thousands"},
      {"x;y\n1 234,5;2\n3;4\n", "thousands separators"},
      {"\"1.5\",\"2\"\n\"3\",\"0.2", "may be cut short"},
      {"1,5;2.5\n", "which is the decimal mark"},
      {"0,5\n2\n", "these are decimal commas"},
  }));
  CAPTURE(text);

  CHECK_THROWS_WITH(read_delimited(text), ContainsSubstring(message));
}

TEST_CASE("a damaged first row is never skipped as a header") {
  const std::string above = GENERATE(as<std::string>(), "", "x,y\n");
  const std::string row =
      GENERATE(as<std::string>(), "1,oops", "oops,1", "1.5,n/a", "NA,NA", "nan,nan", "1cm,2cm",
               "$1,$2", "\u20AC1,\u20AC2", "\uFF11,\uFF12", "about 0.5,about 1.5", "#DIV/0!,2",
               "1,", ",2", "1,2,note", "1;2", "1 2");
  CAPTURE(above, row);

  CHECK_THROWS_WITH(read_delimited(above + row + "\n3,4\n5,6\n"), ContainsSubstring("line "));
}
