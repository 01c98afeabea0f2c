#pragma once

#include <filesystem>
#include <functional>

#include "image/image.hpp"

namespace kantor::programs {

/// Gets the width and height from a header, and may throw before the pixels are decoded.
using SizeCheck = std::function<void(int, int)>;

/// Reads a PNG or a JPEG, whatever its name, and turns a JPEG upright as its EXIF data says.
///
/// @throws UserError, starting with the name of the file.
[[nodiscard]] Image read_image(const std::filesystem::path& path, const SizeCheck& own_check = {});

}  // namespace kantor::programs
