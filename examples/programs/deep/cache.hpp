#pragma once

#include <filesystem>
#include <memory>

#include "deep/feeds.hpp"
#include "deep/network.hpp"

namespace kantor::programs {

/// Gives the outputs of the ResNet's frozen stages on the first `crops` of each image's ten, among
/// which augmentation then chooses. It computes those that `folder` lacks, and keeps them there
/// under a format number and the hashes of the weights, the image and its framing, for other runs
/// to share.
///
/// @throws UserError if the folder cannot be written or its disk is too small.
[[nodiscard]] std::unique_ptr<Feed> cached_feed(const Gallery& gallery, const ImageNetwork& network,
                                                const std::filesystem::path& folder,
                                                std::int64_t crops);

}  // namespace kantor::programs
