#include "deep/cache.hpp"

#include <fstream>
#include <system_error>
#include <vector>

#include "deep/tally.hpp"
#include "io/error.hpp"
#include "io/output_file.hpp"

namespace kantor::programs {
namespace {

/// Part of the folder's name. Raise it with any change to the files' layout or to the features that
/// an image file gives: its decoding, its framing, its crops or the ResNet's layers.
constexpr int cache_format = 1;

/// The crops that pass through the ResNet together: enough to keep all threads busy.
constexpr std::int64_t crops_at_once = 20;

/// A file holds the floats of one image's centre crop, or of all its ten, and nothing else.
class CachedFeed final : public Feed {
 public:
  CachedFeed(const Gallery& gallery, const ImageNetwork& network, std::filesystem::path folder,
             std::int64_t crops)
      : stages_(network.resnet()->frozen()), crops_(crops) {
    const torch::NoGradGuard untracked;
    const auto outputs_of = [&](std::span<const std::int64_t> numbers, Look look) {
      const torch::Tensor input = crops_of(gallery, numbers, look).to(network.device());
      return network.resnet()->run(input, 0, stages_).cpu().contiguous();
    };
    const torch::Tensor one = outputs_of(std::vector<std::int64_t>{0}, Look::plain);
    shape_ = one.sizes().vec();
    crop_bytes_ = static_cast<std::streamsize>(one.nbytes());

    folder /= fmt::format("format{}-{:016x}", cache_format, network.resnet()->frozen_fingerprint());
    const std::vector<std::int64_t> missing = find_files(gallery, folder);
    const std::streamsize file_bytes = crops_ * crop_bytes_;
    const auto fill = [&](std::int64_t first, std::int64_t last) {
      const std::span numbers(missing.begin() + first, missing.begin() + last);
      const torch::Tensor outputs = outputs_of(numbers, crops_ > 1 ? Look::all_crops : Look::plain);
      const auto* bytes = static_cast<const char*>(outputs.data_ptr());
      for (const std::int64_t number : numbers) {
        OutputFile file(files_[static_cast<std::size_t>(number)]);
        file.check_room(static_cast<double>((std::ssize(missing) - last + 1) * file_bytes),
                        "that is for the whole cache, so raise --freeze or leave out --cache");
        file.write([&](std::ostream& stream) { stream.write(bytes, file_bytes); });
        file.commit();
        bytes += file_bytes;
      }
    };
    tally("images cached", std::ssize(missing), crops_at_once / crops_, fill);
  }

  [[nodiscard]] torch::Tensor batch(std::span<const std::int64_t> numbers,
                                    Look look) const override {
    const std::int64_t crops = look == Look::all_crops ? crops_ : 1;
    const torch::Tensor chosen = look == Look::augmented
                                     ? torch::randint(crops_, {std::ssize(numbers)}, torch::kLong)
                                     : torch::zeros({std::ssize(numbers)}, torch::kLong);
    std::vector<std::int64_t> shape = shape_;
    shape[0] = crops * std::ssize(numbers);
    const torch::Tensor outputs = torch::empty(shape);
    auto* place = static_cast<char*>(outputs.data_ptr());
    for (std::size_t k = 0; k < numbers.size(); ++k, place += crops * crop_bytes_) {
      const std::filesystem::path& file = files_[static_cast<std::size_t>(numbers[k])];
      std::ifstream stream(file, std::ios::binary);
      if (!stream.seekg(chosen.data_ptr<std::int64_t>()[k] * crop_bytes_)
               .read(place, crops * crop_bytes_)) {
        throw UserError("{}: has gone from the cache during the run", file.string());
      }
    }
    return outputs;
  }

  [[nodiscard]] int stages_passed() const override { return stages_; }

 private:
  /// Returns the numbers of the images that have no whole file yet.
  std::vector<std::int64_t> find_files(const Gallery& gallery,
                                       const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) throw UserError("{}: cannot be created: {}", folder.string(), error.message());
    std::vector<std::int64_t> missing;
    tally("images looked up", gallery.size(), 1, [&](std::int64_t number, std::int64_t) {
      files_.push_back(folder / fmt::format("{:016x}", gallery.fingerprint(number)));
      const std::uintmax_t bytes = file_size(files_.back(), error);
      if (std::cmp_not_equal(bytes, crops_ * crop_bytes_) &&
          std::cmp_not_equal(bytes, crop_count * crop_bytes_))
        missing.push_back(number);
    });
    return missing;
  }

  int stages_;
  std::int64_t crops_;
  /// Of a batch of one crop.
  std::vector<std::int64_t> shape_;
  std::streamsize crop_bytes_ = 0;
  std::vector<std::filesystem::path> files_;
};

}  // namespace

std::unique_ptr<Feed> cached_feed(const Gallery& gallery, const ImageNetwork& network,
                                  const std::filesystem::path& folder, std::int64_t crops) {
  return std::make_unique<CachedFeed>(gallery, network, folder, crops);
}

}  // namespace kantor::programs
