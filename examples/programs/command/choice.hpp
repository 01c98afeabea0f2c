#pragma once

#include <fmt/ranges.h>
#include <CLI/App.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/text.hpp"

namespace kantor::programs {

/// Adds an option whose value is one of a few words, typed in any letter case.
template <class Value>
CLI::Option* add_choice(CLI::App& app, const std::string& name, std::optional<Value>& value,
                        const std::vector<std::pair<std::string, Value>>& choices,
                        const std::string& description) {
  std::vector<std::string> words(choices.size());
  std::transform(choices.begin(), choices.end(), words.begin(),
                 [](const auto& choice) { return choice.first; });
  const auto choose = [=, &value](const std::string& typed) {
    std::string word = lower_case(typed);
    std::replace(word.begin(), word.end(), '_', '-');
    for (const auto& choice : choices) {
      if (choice.first == word) {
        value = choice.second;
        return;
      }
    }
    throw CLI::ValidationError(
        name, fmt::format("{} is not one of {}", excerpt(typed), fmt::join(words, ", ")));
  };
  return app.add_option_function<std::string>(name, choose, description)
      ->type_name(fmt::format("{}", fmt::join(words, "|")));
}

}  // namespace kantor::programs
