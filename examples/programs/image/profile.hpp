#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>

#include "image/image.hpp"

// ICC profiles. An image that has none is in sRGB.
namespace kantor::programs {

/// Reads an image whose profile, if it keeps one, is an RGB space that other colours can be
/// converted to. Under any other, such as a grey or a CMYK profile, the pixels are converted to
/// sRGB. One that is damaged or does not fit the pixels is left out, with a note to `messages`.
///
/// @throws UserError, starting with the name of the file.
[[nodiscard]] Image read_rgb_image(const std::filesystem::path& path, std::ostream& messages);

/// Changes the values so that the image looks the same under `profile`. Both come from
/// `read_rgb_image`. Colours outside that space are clipped to it.
void convert_to_profile(Image& image, const std::string& profile);

}  // namespace kantor::programs
