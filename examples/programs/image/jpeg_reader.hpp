#pragma once

#include <functional>
#include <span>

#include "image/image.hpp"

namespace kantor::programs {

/// The pixels as they are stored. `check_size(width, height)` may refuse them before they take any
/// memory. Throws `UserError` for a file that is damaged.
Image decode_jpeg(std::span<const unsigned char> file,
                  const std::function<void(int, int)>& check_size);

}  // namespace kantor::programs
