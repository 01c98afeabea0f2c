// The canvas's three formats, and users' text in them.
#include <cerrno>
#include <fstream>
#include <string>
#include <utility>

#include "picture/lettering.hpp"
#include "picture_files.hpp"
#include "support/catch.hpp"

namespace kantor::programs::picture_tests {

TEST_CASE("a picture's name picks its format, in any letter case") {
  const Canvas canvas(30, 20);

  CHECK(file_of(canvas, "a.svg.PNG").starts_with("\x89PNG"));
  CHECK(file_of(canvas, "a.Pdf").starts_with("%PDF-"));
  CHECK_THAT(file_of(canvas, "a.SVG"), ContainsSubstring(R"(viewBox="0 0 15 10")"));
  CHECK(Printed(canvas).image().width == 60);
  for (const char* name : {"a.png", "b.SVG", "c.Pdf"}) CHECK(is_picture_name(name));
  for (const char* name : {"a.jpg", "png", "a.svg.gz", ""}) CHECK_FALSE(is_picture_name(name));
}

TEST_CASE("a full disk leaves a picture's stream failed, and errno saying why") {
  Canvas canvas(300, 200);
  canvas.text({10, 100}, "1047", plain_text());
  std::ofstream full;
  full.rdbuf()->pubsetbuf(nullptr, 0);
  full.open("/dev/full");
  if (!full) return;  // Not every system has that device.

  canvas.write(full, GENERATE("a.png", "a.svg", "a.pdf"));
  const int reason = errno;

  CHECK(full.bad());
  CHECK(reason == ENOSPC);
}

TEST_CASE("any bytes stay text in an SVG, and never become markup") {
  using Case = std::pair<std::string, std::string>;
  const auto [given, written] = GENERATE(
      Case{"<b>a & b</b>", "&lt;b&gt;a &amp; b&lt;/b&gt;"}, Case{"Ελλάδα 细胞", "Ελλάδα 细胞"},
      Case{"Caf\xE9 \x80", "Caf� �"}, Case{"a\x81", "a�"},
      Case{std::string("a\nb\0c\x1B", 6), "a b c "}, Case{"a\xEF\xBF\xBF", "a "});
  Canvas canvas(200, 40);

  CHECK(canvas.text({10, 20}, given, plain_text()) > 0);

  CHECK(texts_in(file_of(canvas, "a.svg")) == std::vector{written});
  CHECK(Printed(canvas).darkness({10, 10, 20, 20}) > 0.02);
  CHECK_THAT(file_of(canvas, "a.pdf"), ContainsSubstring("DejaVuSans"));
}

TEST_CASE("a long text keeps both its ends within its room") {
  const std::string name = "start" + std::string(GENERATE(30U, 100000U), 'W') + "end";
  TextStyle style = plain_text();
  style.room = 200;
  Canvas canvas(300, 40);

  const double length = canvas.text({10, 20}, name, style);

  CHECK((length > 170 && length <= 200));
  CHECK(length == text_length(name, style));
  const Printed printed(canvas);
  CHECK(printed.darkness({170, 0, 40, 40}) > 0);
  CHECK(printed.darkness({211, 0, 89, 40}) == 0);
  const std::string svg = file_of(canvas, "a.svg");
  const std::string shown = texts_in(svg).at(0);
  CHECK((shown.starts_with("start") && shown.ends_with("end")));
  CHECK_THAT(shown, ContainsSubstring("…"));
  CHECK(svg.find("<title>" + name + "</title>") != std::string::npos);
}

TEST_CASE("a crowd of marks becomes one image in a vector file, and a few stay shapes") {
  const auto crowd = [](int count) {
    Canvas canvas(200, 200);
    canvas.within(canvas.bounds(), [&] {
      for (int k = 0; k < count; ++k) canvas.disc(Position(k % 199, k % 197), 1, ink(), 0.5);
    });
    return canvas;
  };

  CHECK_THAT(file_of(crowd(100), "a.svg"), !ContainsSubstring("<image"));
  const Canvas many = crowd(30000);
  CHECK(file_of(many, "a.svg").size() < 300000);
  CHECK(file_of(many, "a.pdf").size() < 300000);
}

}  // namespace kantor::programs::picture_tests
