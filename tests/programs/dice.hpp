#pragma once

#include <random>
#include <string>
#include <vector>

#include "support/fuzz.hpp"

namespace fuzz {

inline std::vector<int> seeds() { return testing::fuzz_seeds(0, 500); }

/// The same on every platform, which the standard distributions are not.
class Dice {
 public:
  explicit Dice(int seed) : engine_(static_cast<unsigned>(seed)) {}

  std::size_t below(std::size_t count) { return engine_() % count; }
  int between(int low, int high) {
    return low + static_cast<int>(engine_() % static_cast<unsigned>(high - low + 1));
  }
  bool one_in(std::size_t count) { return below(count) == 0; }
  std::string pick(const std::vector<std::string>& options) {
    return options[below(options.size())];
  }

 private:
  std::mt19937 engine_;
};

}  // namespace fuzz
