#pragma once

#include <filesystem>
#include <string_view>

// Formats that people keep tables in, and that the programs neither read nor write.
namespace kantor::programs {

/// @throws UserError, which names the format and how to export from it, if a file that starts with
///     these bytes is binary.
void refuse_binary(const std::filesystem::path& path, std::string_view start);

/// Whether text under this name would pass for a file of another format.
[[nodiscard]] bool is_binary_name(const std::filesystem::path& path);

}  // namespace kantor::programs
