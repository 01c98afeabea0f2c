#pragma once

// The result of batch.hpp.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace kantor {

/// A problem of a batch that was refused.
struct BatchError {
  /// Its place in the batch.
  std::size_t index = 0;
  /// That of the `InvalidInput` which a call on it alone would throw.
  std::string message;
};

/// The answers to many problems.
template <class Answer>
struct BatchResult {
  /// In the order of the problems, each with its own status. One that was refused, or that a stop
  /// left unfinished, is empty.
  std::vector<std::optional<Answer>> results;
  /// In the same order.
  std::vector<BatchError> errors;
  /// Whether the time limit or the callback ended the batch.
  bool stopped = false;
};

}  // namespace kantor
