#include "io/labels.hpp"

#include <sstream>
#include <string>

#include "arrays.hpp"
#include "folder.hpp"
#include "io/table_file.hpp"
#include "support/catch.hpp"

using namespace kantor::programs;

namespace {

/// For four points named A to D.
Names labels_in(const std::string& content, const Format& format = {}, const Names& classes = {}) {
  const Folder folder;
  folder.write("y", content);
  std::ostringstream messages;
  return read_labels({(folder / "y").string(), format}, {"rows of a.csv", 4, {"A", "B", "C", "D"}},
                     classes, messages);
}

}  // namespace

TEST_CASE("integer labels read the same however they were saved") {
  const std::string text =
      GENERATE(as<std::string>(), "1\n0\n1\n2\n", "1,0,1,2", "1 0 1 2\n", "1.0\n0.0\n+1\n2e0\n",
               "y\n1\n0\n1\n2\n", "Survey\n\ny\n\n1\n0\n\n1\n2\n\n", "# y\n1\n0\n1\n2\n",
               "1,\n0,\n,\n1,\n2,\n", ",0\n0,1\n1,0\n2,1\n3,2\n", "0,1\n1,0\n2,1\n3,2\n",
               "id y\n0 1\n1 0\n2 1\n3 2\n", "\"x\"\n\"1\" 1\n\"2\" 0\n\"3\" 1\n\"4\" 2\n",
               ",y\nD,2\nb,0\nA,1\nC,1\n", "D;2\nB;0\nA;1\nC;1\n", "D,C,B,A\n2,1,0,1\n",
               "Report\n\"\"\n1\n0\n1\n2\n", "Report,\n,\ncell,y\nA,1\nB,0\nC,1\nD,2\n",
               "0\n1.0\n0.0\n1.0\n2.0\n", "cell,0\nA,1\nB,0\nC,1\nD,2\n",
               ",barcode,y\n0,D,2\n1,C,1\n2,B,0\n3,A,1\n", "y,cell\n2,D\n1,C\n0,B\n1,A\n",
               "\xEF\xBB\xBF\"1,0\"\r\n0\r\n1\r\n2\r\n");
  CAPTURE(text);

  CHECK(labels_in(text) == Names{"1", "0", "1", "2"});
}

TEST_CASE("labels may be words, and blank") {
  CHECK(labels_in("bike\nmug\npen\ncup\n") == Names{"bike", "mug", "pen", "cup"});
  CHECK(labels_in("leiden\nT cell\nB cell\nB cell\nT cell\n") ==
        Names{"T cell", "B cell", "B cell", "T cell"});
  CHECK(labels_in("type 1\ntype 2\ntype 1\ntype 1\n") ==
        Names{"type 1", "type 2", "type 1", "type 1"});
  CHECK(labels_in("0\na\nb\nc\na\n") == Names{"a", "b", "c", "a"});
  CHECK(labels_in("wild type\nCD4 T\nCD8 T\nB cell\n") ==
        Names{"wild type", "CD4 T", "CD8 T", "B cell"});
  CHECK(labels_in("1 star\n2 stars\n3 stars\n4 stars\n")[1] == "2 stars");
  CHECK(labels_in("Report\n\"\"\nlabel\na\nb\nc\na\n") == Names{"a", "b", "c", "a"});
  CHECK(labels_in("batch type n\nD s u 1\nC s u 2\nB t v 1\nA t v 1\n", {.columns = "type"}) ==
        Names{"v", "v", "u", "u"});
  CHECK(labels_in("PC1,label\n0.5,a\n0.7,b\n0.1,a\n0.2,a\n", {.columns = "label"}) ==
        Names{"a", "b", "a", "a"});
  CHECK(labels_in("2,7\n5,8\n5,7\n6,7\n", {.columns = "2"}) == Names{"7", "8", "7", "7"});
  CHECK(labels_in("True,False,False,True\n") == Names{"True", "False", "False", "True"});
  CHECK(labels_in("\n1\n\n0\n") == Names{"", "1", "", "0"});
  CHECK(labels_in("label\nmug\n\npen\n\n") == Names{"mug", "", "pen", ""});
  CHECK(labels_in("a,,b,\n") == Names{"a", "", "b", ""});
  CHECK(labels_in(",label\nA,1.0\nB,\nC,0.0\nD,\n") == Names{"1", "", "0", ""});
  CHECK(labels_in("bike\nmug\npen\ncup\n\n", {}, {"bike", "mug"}) ==
        Names{"bike", "mug", "pen", "cup"});
  CHECK(labels_in("id,batch,type\nB,1,x\nA,2,y\nC,1,x\nD,1,x\n", {.columns = "type"}) ==
        Names{"y", "x", "x", "x"});
}

TEST_CASE("labels that differ only in their spacing are one class") {
  CHECK(labels_in("id,y\nA,B\u00A0cell\nB,B cell\nC,\u00A0B  cell\u00A0\nD,B\tcell\n") ==
        Names(4, "B cell"));
  CHECK(labels_in("id,y\nA,1\nB,1\u00A0\nC,\u00A0\nD,01\n") == Names{"1", "1", "", "1"});
  // A known class on the first line is no header, so the blank line at the end is no label.
  CHECK(labels_in("B\u00A0cell\nx\nx\nx\n\n", {}, {"B cell", "x"}) ==
        Names{"B cell", "x", "x", "x"});
}

TEST_CASE("labels that are written read back") {
  const Names labels = {"=1+1", "\u732B, \"tall\"", "", "#2"};
  for (const char* name : {"y.csv", "y.tsv", "y.npy"}) {
    for (const Names& rows : {Names(), Names{"A", "B", "C", "D"}}) {
      std::ostringstream file;
      write_labels(file, name, labels, rows);
      CAPTURE(file.str());
      CHECK(labels_in(file.str()) == labels);
    }
  }
}

TEST_CASE("labels in doubt are refused with the option that settles it") {
  const auto [text, option, format] = GENERATE(table<std::string, std::string, Format>({
      {"0\n1\n0\n1\n2\n", "--header=source", {.header = true}},
      {"a\nb\nc\nd\ne\n", "--header=source", {.header = true}},
      {"leiden\nx\nx\nx\n\n", "--no-header=source", {.header = false}},
      {"5,1\n9,0\n7,1\n6,2\n", "--row-names=source", {.row_names = true, .by_name = false}},
      {",y\nA,1\nB,0\nC,1\nE,2\n", "--by-position=source", {.by_name = false}},
      {",y\nA,1\nB,0\nB,1\nD,2\n", "some names repeat", {.by_name = false}},
      {"mug\nMug\nmug\npen\n", "--match-case=source", {.match_case = true}},
  }));
  CAPTURE(text);

  CHECK_THROWS_WITH(labels_in(text), ContainsSubstring(option));
  CHECK(labels_in(text, format).size() == 4);
}

TEST_CASE("a header does not stand in for a missing label") {
  for (const char* text : {"y\n1\n0\n1\n", "cell_type\na\nb\na\n"})
    CHECK_THROWS_WITH(labels_in(text), ContainsSubstring("holds 3 labels for the 4 rows"));
}
