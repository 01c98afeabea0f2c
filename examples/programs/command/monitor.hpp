#pragma once

#include <kantor/core/status.hpp>
#include <kantor/gromov/options.hpp>

#include <functional>
#include <iosfwd>

namespace kantor::adapt {
struct TrainingProgress;
}

namespace kantor::programs {

/// A function that gives the seconds since this call.
[[nodiscard]] std::function<double()> stopwatch();

/// Watches a solve from its start: times it, stops it once `interrupted`, and writes a line of
/// progress every two seconds at most, so that a quick solve prints none.
class Monitor {
 public:
  explicit Monitor(std::ostream& messages, std::function<double()> clock = stopwatch());

  /// Each returns whether the solve should go on.
  bool note(const Progress& progress);
  bool note(const GromovProgress& progress);
  bool note(const adapt::TrainingProgress& progress);
  /// For the back end's progress within one step of a Gromov descent.
  bool note_within_step(const Progress& progress);

  [[nodiscard]] double seconds() const { return clock_(); }

 private:
  /// Starts a line with the time, unless the last is less than `pause` seconds old.
  bool start_line(double pause);
  void describe(const Progress& progress);

  std::ostream& messages_;
  std::function<double()> clock_;
  double last_line_ = 0;
};

}  // namespace kantor::programs
