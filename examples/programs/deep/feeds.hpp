#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "deep/framing.hpp"

// From the numbers of images to a network's input.
namespace kantor::programs {

/// Several sets, whose images are numbered on from one to the next. The sets must outlive it.
class Gallery {
 public:
  /// Returns the number of the set's first image.
  std::int64_t add(const ImageSet& images, const Framing& framing);

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] torch::Tensor framed(std::int64_t number) const;
  /// A hash of all that `framed` depends on: the image and its framing.
  [[nodiscard]] std::uint64_t fingerprint(std::int64_t number) const;

 private:
  struct Part {
    std::int64_t first;
    const ImageSet* images;
    Framing framing;
  };

  [[nodiscard]] const Part& part_of(std::int64_t number) const;

  std::vector<Part> parts_;
  std::int64_t size_ = 0;
};

enum class Look {
  plain,
  /// Distorted or cropped at random.
  augmented,
  /// All the crops that a prediction averages over, one image after another.
  all_crops,
};

class Feed {
 public:
  virtual ~Feed() = default;

  /// A row for each image, or several under `Look::all_crops`.
  [[nodiscard]] virtual torch::Tensor batch(std::span<const std::int64_t> numbers,
                                            Look look) const = 0;
  /// The ResNet's stages that a batch has passed already.
  [[nodiscard]] virtual int stages_passed() const { return 0; }
};

/// For the small network. It holds all the images, and distorts them by small affine warps.
[[nodiscard]] std::unique_ptr<Feed> warping_feed(const Gallery& gallery);

/// For a ResNet. It reads an image whenever that is asked for, and takes a crop of 7/8 of each
/// side, mirrored or not. It first reads all once, so that a bad file does not end a long run.
[[nodiscard]] std::unique_ptr<Feed> cropping_feed(const Gallery& gallery);

/// A batch of that feed.
[[nodiscard]] torch::Tensor crops_of(const Gallery& gallery, std::span<const std::int64_t> numbers,
                                     Look look);

/// Of an image under `Look::all_crops`. The first is the centre.
inline constexpr std::int64_t crop_count = 10;

}  // namespace kantor::programs
