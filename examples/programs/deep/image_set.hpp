#pragma once

#include <torch/types.h>

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

namespace kantor::programs {

/// The images of a NumPy stack, which are held in memory, or of a folder, which are read when they
/// are asked for.
class ImageSet {
 public:
  /// @throws UserError, starting with the path.
  ImageSet(const std::filesystem::path& path, std::ostream& messages);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::int64_t size() const {
    return stack_.defined() ? stack_.size(0) : std::ssize(files_);
  }

  /// Channels x height x width, from 0 to 1. A grey image has one channel and any other three. What
  /// is transparent shows white.
  [[nodiscard]] torch::Tensor image(std::int64_t index) const;
  /// A hash of that image's content, the same in every run and build.
  [[nodiscard]] std::uint64_t fingerprint(std::int64_t index) const;

  /// Sorted, and relative to `path`. A stack has none.
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }
  /// The class subfolder of each file; none at all unless every file is in one.
  [[nodiscard]] const std::vector<std::string>& subfolders() const { return subfolders_; }

 private:
  void list_files(std::ostream& messages);
  void find_subfolders();

  std::filesystem::path path_;
  torch::Tensor stack_;
  std::vector<std::filesystem::path> files_;
  std::vector<std::string> subfolders_;
};

}  // namespace kantor::programs
