#include "picture/svg_text.hpp"

#include <fmt/format.h>
#include <glib.h>

#include <cmath>

#include "picture/handles.hpp"
#include "picture/lettering.hpp"

namespace kantor::programs {
namespace {

std::string xml_escaped(const std::string& text) {
  return Handle<char, g_free>(g_markup_escape_text(text.c_str(), -1)).get();
}

std::string text_element(const TextMark& label) {
  const TextStyle& style = label.style;
  std::string element =
      fmt::format(R"(<text x="{:.2f}" y="{:.2f}" font-size="{:.4g}" fill="#{:02x}{:02x}{:02x}")",
                  label.at.x(), label.at.y(), style.size, std::lround(style.colour[0]),
                  std::lround(style.colour[1]), std::lround(style.colour[2]));
  if (style.bold) element += R"( font-weight="bold")";
  if (style.anchor == Anchor::middle) element += R"( text-anchor="middle")";
  if (style.anchor == Anchor::end) element += R"( text-anchor="end")";
  if (style.upward) {
    element += fmt::format(" transform=\"rotate(-90 {:.2f} {:.2f})\"", label.at.x(), label.at.y());
  }
  element += fmt::format(">{}</text>", xml_escaped(label.shown));
  if (label.shown == label.whole) return element;
  return fmt::format("<g><title>{}</title>{}</g>", xml_escaped(label.whole), element);
}

}  // namespace

std::string svg_text_of(const std::vector<TextMark>& labels) {
  // Verdana has nearly the widths of DejaVu Sans, so the layout holds where that is missing.
  std::string group = fmt::format(
      "<g transform=\"scale({})\" font-family=\"'{}', Verdana, sans-serif\" "
      "xml:space=\"preserve\">\n",
      points_per_unit, font_family);
  for (const TextMark& label : labels) group += text_element(label) + '\n';
  return group + "</g>\n";
}

}  // namespace kantor::programs
