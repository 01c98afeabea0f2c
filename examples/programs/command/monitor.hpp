#pragma once

#include <kantor/gromov_types.hpp>
#include <kantor/status.hpp>

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kantor::adapt {
struct TrainingProgress;
}

namespace kantor::programs {

/// From now on Ctrl-C, SIGTERM, a closed terminal and a closed pipe only make `interrupted` true,
/// so that the program can stop tidily. A second Ctrl-C ends it at once. Writing beyond the limit
/// on file sizes fails, as it does on a full disk.
void catch_interrupts();

[[nodiscard]] bool interrupted();

struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted; no file was changed") {}
};

/// Lets Ctrl-C end those calls of the library in `work` that take no callback.
///
/// @throws Interrupted if it does.
void run_interruptibly(const std::function<void()>& work);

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
  /// For a pass over `total` things, such as "images read".
  bool note(std::string_view things, std::int64_t done, std::int64_t total);
  /// For the back end's progress within one step of a Gromov descent.
  bool note_within_step(const Progress& progress);

  [[nodiscard]] double seconds() const { return clock_(); }

 private:
  /// Starts a line with the time, unless the last is less than `pause` seconds old.
  bool start_line(double pause);
  void describe(const Progress& progress);
  /// At the pace since the last call, which follows a change from cheap steps to dear ones.
  std::string time_left(std::int64_t done, std::int64_t total);

  std::ostream& messages_;
  std::function<double()> clock_;
  double last_line_ = 0;
  double last_estimate_ = 0;
  std::int64_t last_done_ = 0;
};

}  // namespace kantor::programs
