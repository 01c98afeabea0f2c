#pragma once

#include <string>
#include <vector>

#include "picture/marks.hpp"

namespace kantor::programs {

/// A group of `<text>` elements, for an SVG whose user unit is the point. A label that was
/// shortened has its whole text as a `<title>`, which viewers show as a tooltip.
[[nodiscard]] std::string svg_text_of(const std::vector<TextMark>& labels);

}  // namespace kantor::programs
