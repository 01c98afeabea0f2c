#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

namespace kantor::programs {

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

/// Returns whether `text` started with `prefix`.
inline bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Leaves one plain space between words. Names that differ only in their spacing look alike, and
/// text pasted from a page often has no-break spaces.
inline std::string plainly_spaced(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (remove_prefix(text, " ") || remove_prefix(text, "\t") || remove_prefix(text, "\u00A0")) {
      if (!plain.empty() && !plain.ends_with(' ')) plain += ' ';
    } else {
      plain += text.front();
      text.remove_prefix(1);
    }
  }
  if (plain.ends_with(' ')) plain.pop_back();
  return plain;
}

/// The form in which a label is compared with text from elsewhere: an option, a folder or a file.
inline std::string label_key(std::string_view text) { return lower_case(plainly_spaced(text)); }

/// Whether the name ends in `extension` (given in lower case, with its dot) in any letter case.
inline bool has_extension(const std::filesystem::path& path, std::string_view extension) {
  return lower_case(path.string()).ends_with(extension);
}

/// A piece of a file, made fit for a message: quoted and short, with escapes for control characters
/// and for bytes that are not UTF-8.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::size_t end = std::min(text.size(), longest);
  const auto continues_character = [](char byte) { return (byte & 0xC0) == 0x80; };
  while (end < text.size() && end < longest + 3 && continues_character(text[end])) ++end;
  return fmt::format("{:?}{}", text.substr(0, end), end < text.size() ? "..." : "");
}

/// "1 point" or "2 points".
template <class Count>
std::string counted(Count count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

}  // namespace kantor::programs
