#include "deep/image_set.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <ostream>
#include <sstream>
#include <string_view>

#include "image/reader.hpp"
#include "io/error.hpp"
#include "io/input.hpp"
#include "io/input_file.hpp"

namespace kantor::programs {
namespace {

namespace fs = std::filesystem;

/// From any of the usual orders of axes to images x channels x height x width.
torch::Tensor with_channels_first(const torch::Tensor& stack, const fs::path& path) {
  const auto counts_channels = [&](int axis) {
    return stack.size(axis) == 1 || stack.size(axis) == 3;
  };
  if (stack.dim() == 3) return stack.unsqueeze(1);
  if (stack.dim() == 4 && counts_channels(3)) return stack.permute({0, 3, 1, 2});
  if (stack.dim() == 4 && counts_channels(1)) return stack;
  throw UserError(
      "{}: has the shape ({}), but images are n x height x width, with or without an axis of 1 or "
      "3 channels{}",
      path.string(), fmt::join(stack.sizes().vec(), ", "),
      stack.dim() == 2 ? "; reshape it, or give a table of features to kantor-adapt" : "");
}

/// Values from 0 to 1 or to 255 keep their meaning. Any other range is stretched over 0 to 1.
torch::Tensor read_stack(const fs::path& path, std::ostream& messages) {
  Table table = read_array(path, messages);
  torch::Tensor stack = with_channels_first(
      torch::from_blob(table.values.data(),
                       std::vector<std::int64_t>(table.shape.begin(), table.shape.end()),
                       torch::kDouble),
      path);
  const auto low = stack.min().item<double>();
  const auto high = stack.max().item<double>();
  if (!std::isfinite(high - low)) throw UserError("{}: pixels must be finite", path.string());
  if (low < 0 || high > 255) {
    stack.sub_(low).div_(high > low ? high - low : 1);
  } else if (high > 1) {
    stack.div_(255);
  }
  return stack.to(torch::kFloat).contiguous();
}

/// What systems and archivers leave in folders.
bool is_hidden(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') || name == "__MACOSX" || name == "Thumbs.db";
}

}  // namespace

ImageSet::ImageSet(const fs::path& path, std::ostream& messages) : path_(path) {
  if (fs::is_directory(path)) {
    list_files(messages);
    find_subfolders();
  } else if (has_extension(path, ".npy")) {
    stack_ = read_stack(path, messages);
  } else {
    throw UserError("{}: {}; images are a .npy stack, or a folder of PNG and JPEG files",
                    path.string(), fs::exists(path) ? "cannot be used" : "does not exist");
  }
}

void ImageSet::list_files(std::ostream& messages) {
  std::vector<std::string> others;
  fs::recursive_directory_iterator walk(path_, fs::directory_options::follow_directory_symlink);
  for (; walk != fs::end(walk); ++walk) {
    const fs::path name = walk->path().lexically_relative(path_);
    if (is_hidden(name)) {
      walk.disable_recursion_pending();
    } else if (!walk->is_directory()) {
      is_image_name(name) ? files_.push_back(name) : others.push_back(name.string());
    }
  }
  if (!others.empty()) {
    messages << fmt::format("{}: left out {} files that are not PNG or JPEG, such as {}\n",
                            path_.string(), others.size(), excerpt(std::ranges::min(others)));
  }
  if (files_.empty()) throw UserError("{}: holds no PNG or JPEG file", path_.string());
  std::ranges::sort(files_);
}

/// A folder that only wraps the classes, as in Office-31's amazon/images/bike, is passed through.
void ImageSet::find_subfolders() {
  for (std::ptrdiff_t depth = 0;; ++depth) {
    std::vector<std::string> names;
    for (const fs::path& file : files_) {
      if (std::distance(file.begin(), file.end()) < depth + 2) return;
      names.push_back(std::next(file.begin(), depth)->string());
    }
    subfolders_ = std::move(names);
    if (subfolders_.front() != subfolders_.back()) return;
  }
}

torch::Tensor ImageSet::image(std::int64_t index) const {
  torch::Tensor colours;
  if (stack_.defined()) {
    colours = stack_[index];
  } else {
    Image file = read_image(path_ / files_[static_cast<std::size_t>(index)]);
    // LibTorch has no unsigned 16-bit type before version 2.3.
    const torch::Tensor rgba =
        torch::from_blob(file.pixels.data(), {file.height, file.width, 4}, torch::kShort)
            .permute({2, 0, 1})
            .to(torch::kInt, false, false, torch::MemoryFormat::Contiguous)
            .bitwise_and_(0xFFFF)
            .to(torch::kFloat)
            .div_(Image::full);
    colours = rgba.slice(0, 0, 3);
    if (rgba[3].min().item<float>() < 1) colours = 1 - rgba[3] * (1 - colours);
  }
  const torch::Tensor red = colours.slice(0, 0, 1);
  return colours.equal(red.expand_as(colours)) ? red : colours;
}

std::size_t ImageSet::fingerprint(std::int64_t index) const {
  if (stack_.defined()) {
    const torch::Tensor pixels = stack_[index];
    return std::hash<std::string_view>{}(
               {static_cast<const char*>(pixels.data_ptr()), pixels.nbytes()}) +
           std::hash<std::string>{}(fmt::format("{}", pixels.sizes().vec()));
  }
  const fs::path file = path_ / files_[static_cast<std::size_t>(index)];
  try {
    std::ostringstream bytes;
    bytes << open_input(file).rdbuf();
    return std::hash<std::string_view>{}(bytes.view());
  } catch (const UserError& error) {
    throw UserError("{}: {}", file.string(), error.what());
  }
}

}  // namespace kantor::programs
