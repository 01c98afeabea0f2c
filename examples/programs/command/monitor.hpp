#pragma once

#include <kantor/core/status.hpp>
#include <kantor/gromov/options.hpp>

#include <chrono>
#include <iosfwd>

namespace kantor::programs {

/// Watches a solve from its start: times it, catches Ctrl-C, and writes a line of progress every
/// two seconds at most, so that a quick solve prints none.
class Monitor {
 public:
  explicit Monitor(std::ostream& messages);

  /// Each returns whether the solve should go on.
  bool note(const Progress& progress);
  bool note(const GromovProgress& progress);
  /// For the back end's progress within one step of a Gromov descent.
  bool note_within_step(const Progress& progress);

  [[nodiscard]] double seconds() const;

 private:
  /// Starts a line with the time, unless the last is less than `pause` seconds old.
  bool start_line(double pause);
  void describe(const Progress& progress);

  std::ostream& messages_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double last_line_ = 0;
};

}  // namespace kantor::programs
