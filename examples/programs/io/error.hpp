#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace kantor::programs {

/// Something that the user can put right: a bad file, option or output path.
class UserError : public std::runtime_error {
 public:
  template <class... Args>
  explicit UserError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Returns `read()`, and puts the name of the file before any UserError from it.
template <class Read>
auto naming_file(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const UserError& error) {
    throw UserError("{}: {}", path, error.what());
  }
}

}  // namespace kantor::programs
