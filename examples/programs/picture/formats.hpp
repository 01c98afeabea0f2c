#pragma once

#include <string>

#include "picture/marks.hpp"

// The bytes of a picture's file.
namespace kantor::programs {

[[nodiscard]] std::string render_png(const Drawing& drawing);
[[nodiscard]] std::string render_svg(const Drawing& drawing);
[[nodiscard]] std::string render_pdf(const Drawing& drawing);

}  // namespace kantor::programs
