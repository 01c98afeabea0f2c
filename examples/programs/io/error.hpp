#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace kantor::programs {

/// Something that the user can put right: a bad file, option or output path.
class UserError : public std::runtime_error {
 public:
  template <class... Args>
  explicit UserError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace kantor::programs
