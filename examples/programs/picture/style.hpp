#pragma once

#include <string_view>

#include "picture/canvas.hpp"

// The colours and lettering that all the pictures share.
namespace kantor::programs {

// Blue and orange stay apart under every common kind of colour blindness.
inline Colour source_colour() { return {0, 114, 178}; }
inline Colour target_colour() { return {222, 105, 10}; }
// Pure greys, so that rounding in faint lines adds no tint.
inline Colour ink() { return Colour::Constant(34); }
inline Colour faint_ink() { return Colour::Constant(102); }
inline Colour unknown_colour() { return Colour::Constant(170); }
inline Colour paper() { return Colour::Constant(255); }

inline constexpr double margin = 20;
inline constexpr double text_size = 18;
/// From one line of text to the next, in ems.
inline constexpr double line_spacing = 1.2;

inline TextStyle plain_text(Anchor anchor = Anchor::start) {
  return {.size = text_size, .colour = ink(), .anchor = anchor};
}

/// Writes one line at the top of `box`, and returns the room under it.
inline Box draw_caption(Canvas& canvas, const Box& box, std::string_view caption,
                        TextStyle style = plain_text()) {
  constexpr double ems_high = 1.6;
  const double height = ems_high * style.size;
  style.room = box.width;
  canvas.text({box.left, box.top + style.size / 2}, caption, style);
  return {box.left, box.top + height, box.width, box.height - height};
}

/// Writes a title and a line below it at the top of `box`, and returns the room under them.
inline Box draw_heading(Canvas& canvas, const Box& box, std::string_view title,
                        std::string_view subtitle) {
  constexpr double title_size = 22;
  constexpr double gap = 10;
  Box below = draw_caption(canvas, box, title, {.size = title_size, .colour = ink(), .bold = true});
  below = draw_caption(canvas, below, subtitle, {.size = text_size, .colour = faint_ink()});
  return {below.left, below.top + gap, below.width, below.height - gap};
}

/// Takes a line for a legend from the bottom of `box`, and returns the middle of its left end.
inline Position take_legend_line(Box& box) {
  constexpr double height = 36;
  const Position start(box.left, box.bottom() - text_size / 2);
  box.height -= height;
  return start;
}

inline constexpr double legend_symbol_width = 22;

/// Names the symbol that starts at `at`, and moves `at` to where the legend's next entry goes.
inline void draw_legend_label(Canvas& canvas, Position& at, std::string_view label) {
  constexpr double gap = 28;
  at.x() += legend_symbol_width;
  at.x() += canvas.text(at, label, plain_text()) + gap;
}

}  // namespace kantor::programs
