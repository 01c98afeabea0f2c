#include "picture/class_key.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "picture/lettering.hpp"
#include "picture/style.hpp"

namespace kantor::programs {
namespace {

/// Six colours of Okabe and Ito's palette for colour-blind readers, and a dark one in place of its
/// black. Further colours could not be told from these, so further classes change the symbol.
PointLook numbered_look(std::size_t number) {
  const std::array hues = {source_colour(),       Colour(230, 159, 0),  Colour(0, 158, 115),
                           Colour(204, 121, 167), Colour(86, 180, 233), Colour(213, 94, 0),
                           Colour(45, 20, 80)};
  constexpr std::array symbols = {Symbol::circle, Symbol::triangle, Symbol::square,
                                  Symbol::inverted_triangle, Symbol::diamond};
  static_assert(std::tuple_size_v<decltype(hues)> * symbols.size() == ClassKey::most_looks);
  return {hues.at(number % hues.size()), symbols.at(number / hues.size())};
}

}  // namespace

ClassKey::ClassKey(const Names& names, const Eigen::VectorXi& counts)
    : looks_(names.size(), {unknown_colour(), Symbol::square}) {
  std::vector<std::size_t> named(names.size());
  std::iota(named.begin(), named.end(), 0);
  const auto count_of = [&](std::size_t k) { return counts[static_cast<Eigen::Index>(k)]; };
  std::ranges::stable_sort(named, std::greater(), count_of);
  named.resize(std::min<std::size_t>(named.size(), most_looks));
  std::ranges::sort(named);

  int rest = counts.sum();
  for (const std::size_t k : named) {
    looks_[k] = numbered_look(entries_.size());
    entries_.push_back({names[k], count_of(k), looks_[k]});
    rest -= count_of(k);
  }
  if (named.size() == names.size()) return;
  entries_.push_back({fmt::format("{} more", names.size() - named.size()),
                      rest,
                      {unknown_colour(), Symbol::square}});
}

PointLook ClassKey::look_of(int k) const {
  return k < 0 ? PointLook{unknown_colour()} : looks_[static_cast<std::size_t>(k)];
}

Box ClassKey::draw(Canvas& canvas, Box box, const std::string& count_title) const {
  constexpr double widest_pitch = 28;
  constexpr double widest_name = 220;
  constexpr double column_gap = 14;
  const std::string title = "label";
  const double pitch =
      std::min(widest_pitch, box.height / static_cast<double>(entries_.size() + 1));
  const TextStyle style{
      .size = std::min(text_size, pitch / line_spacing), .colour = ink(), .room = widest_name};
  const TextStyle heading{.size = style.size, .colour = faint_ink()};

  double names_width = text_length(title, heading);
  double counts_width = 0;
  for (const Entry& entry : entries_) {
    names_width = std::max(names_width, text_length(entry.name, style));
    if (count_title.empty()) continue;
    counts_width = std::max({counts_width, column_gap + text_length(count_title, heading),
                             column_gap + text_length(std::to_string(entry.count), style)});
  }
  const double names_left = box.right() - counts_width - names_width;
  const double left = names_left - legend_symbol_width;

  double y = box.top + pitch / 2;
  const auto write_row = [&](const std::string& name, const std::string& count, TextStyle text) {
    canvas.text({names_left, y}, name, text);
    text.anchor = Anchor::end;
    if (!count_title.empty()) canvas.text({box.right(), y}, count, text);
    y += pitch;
  };
  write_row(title, count_title, heading);
  for (const Entry& entry : entries_) {
    draw_legend_point(canvas, {left, y}, 1, entry.look);
    write_row(entry.name, std::to_string(entry.count), style);
  }
  box.width = left - column_gap - box.left;
  return box;
}

}  // namespace kantor::programs
