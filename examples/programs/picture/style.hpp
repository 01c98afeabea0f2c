#pragma once

#include <string_view>

#include "picture/canvas.hpp"

// The colours and lettering that all the pictures share.
namespace kantor::programs {

// Blue and orange stay apart under every common kind of colour blindness.
inline Colour source_colour() { return {0, 114, 178}; }
inline Colour target_colour() { return {222, 105, 10}; }
inline Colour ink() { return {38, 44, 56}; }
inline Colour faint_ink() { return {112, 120, 134}; }
inline Colour paper() { return {247, 248, 250}; }

inline constexpr int text_scale = 2;
inline constexpr double margin = 20;

/// Writes a title and a line below it at the top of `box`, and returns the room under them.
inline Box draw_heading(Canvas& canvas, const Box& box, std::string_view title,
                        std::string_view subtitle) {
  constexpr double height = 62;
  canvas.text({box.left, box.top}, title, text_scale + 1, ink());
  canvas.text({box.left, box.top + 34}, subtitle, text_scale, faint_ink());
  return {box.left, box.top + height, box.width, box.height - height};
}

/// Takes a line for a legend from the bottom of `box`, and returns where that line starts.
inline Position take_legend_line(Box& box) {
  constexpr double height = 30;
  box.height -= height;
  return {box.left, box.top + box.height + height / 2};
}

}  // namespace kantor::programs
