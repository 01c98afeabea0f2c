#pragma once

#include <fmt/format.h>

#include <chrono>
#include <ostream>

#include "command/method.hpp"

namespace kantor::programs {

/// Writes a line of progress every two seconds at most, so that a quick solve prints none.
class ProgressLog {
 public:
  explicit ProgressLog(std::ostream& messages) : messages_(messages) {}

  void note(const Progress& progress, std::chrono::duration<double> elapsed) {
    if (elapsed - last_ < std::chrono::seconds(2)) return;
    last_ = elapsed;
    messages_ << fmt::format("{:.0f} s: {} iterations, marginal error {:.3g}", elapsed.count(),
                             progress.iterations, progress.marginal_error);
    if (progress.epsilon > 0) messages_ << fmt::format(" at epsilon {:.3g}", progress.epsilon);
    messages_ << '\n';
  }

 private:
  std::ostream& messages_;
  std::chrono::duration<double> last_{0};
};

}  // namespace kantor::programs
