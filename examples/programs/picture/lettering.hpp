#pragma once

#include <string>
#include <string_view>

#include "picture/marks.hpp"

// Text made fit to show, and measured by Pango.
namespace kantor::programs {

/// Other installed fonts supply the characters that this one lacks.
inline constexpr const char* font_family = "DejaVu Sans";

/// Any bytes as one line of UTF-8 that XML allows. Bytes that are not UTF-8 become U+FFFD, and
/// control characters become spaces.
[[nodiscard]] std::string printable(std::string_view bytes);

/// `text`, which is printable, with as much of its middle replaced by an ellipsis as `style.room`
/// demands. Both ends stay, since long names often differ only in the last few characters.
[[nodiscard]] std::string shortened(const std::string& text, const TextStyle& style);

/// The length that `Canvas::text` would give these bytes.
[[nodiscard]] double text_length(std::string_view bytes, const TextStyle& style);

}  // namespace kantor::programs
