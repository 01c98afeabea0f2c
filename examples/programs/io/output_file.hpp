#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string_view>

namespace kantor::programs {

/// A file that is replaced whole or not at all. It is written under another name in the same
/// folder, and takes its own only in `commit`. Every failure is a UserError.
class OutputFile {
 public:
  /// Checks that `path` can be written, so that no long solve ends with nowhere to go.
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Refuses a size that the disk has no room for, with a message that ends in `alternative`.
  void check_room(double bytes, std::string_view alternative) const;

  [[nodiscard]] const std::filesystem::path& name() const { return name_; }

  void write(const std::function<void(std::ostream&)>& content);
  void commit();

 private:
  [[noreturn]] void fail(int error_number) const;
  void discard() noexcept;

  std::filesystem::path name_;
  /// `name_` with its symbolic links followed, so that they survive.
  std::filesystem::path destination_;
  std::filesystem::path temporary_;
};

}  // namespace kantor::programs
