#include "command/monitor.hpp"

#include <fmt/format.h>
#include <kantor/adapt/trained.hpp>
#include <kantor/detail/base/watch.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <ostream>
#include <utility>

namespace kantor::programs {
namespace {

std::atomic<bool> signalled = false;

void note_signal(int number) {
  signalled = true;
  if (number == SIGINT) (void)std::signal(SIGINT, SIG_DFL);
}

constexpr double usual_pause = 2;

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM}) (void)std::signal(number, note_signal);
  // By default these end the program on the spot, and leave its temporary files behind.
  for (const int number : {SIGHUP, SIGPIPE}) {
    if (std::signal(number, note_signal) == SIG_IGN) (void)std::signal(number, SIG_IGN);  // nohup.
  }
  (void)std::signal(SIGXFSZ, SIG_IGN);
}

bool interrupted() { return signalled; }

void run_interruptibly(const std::function<void()>& work) {
  const std::function<bool(const Progress&)> go_on = [](const Progress&) { return !interrupted(); };
  const detail::Watch<Progress> watch("time_limit", std::nullopt, go_on);
  if (!detail::completes(work) || interrupted()) throw Interrupted();
}

std::function<double()> stopwatch() {
  return [start = std::chrono::steady_clock::now()] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
}

Monitor::Monitor(std::ostream& messages, std::function<double()> clock)
    : messages_(messages), clock_(std::move(clock)) {}

bool Monitor::note(const Progress& progress) {
  if (start_line(usual_pause)) describe(progress);
  return !interrupted();
}

bool Monitor::note(const GromovProgress& progress) {
  if (start_line(usual_pause)) {
    messages_ << fmt::format("{} iterations, descent {}, objective {:.6g}, gap {:.3g}\n",
                             progress.iterations, progress.start + 1, progress.objective,
                             progress.gap);
  }
  return !interrupted();
}

bool Monitor::note(const adapt::TrainingProgress& progress) {
  if (progress.step > 0 && start_line(usual_pause)) {
    messages_ << fmt::format(
        "step {} of {}, loss {:.4g}, {}, {}\n", progress.step, progress.steps, progress.loss,
        progress.transports ? fmt::format("mass moved {:.3g}", progress.mass) : "from labels alone",
        time_left(progress.step, progress.steps));
  }
  return !interrupted();
}

bool Monitor::note(std::string_view things, std::int64_t done, std::int64_t total) {
  if (done == 0 || done < last_done_) {  // Another pass has begun, at a pace that is not yet known.
    last_done_ = done;
    last_estimate_ = seconds();
  } else if (start_line(usual_pause)) {
    messages_ << fmt::format("{} of {} {}, {}\n", done, total, things, time_left(done, total));
  }
  return !interrupted();
}

bool Monitor::note_within_step(const Progress& progress) {
  // The longer pause leaves the lines to the descent, unless a step is slow.
  if (start_line(3 * usual_pause)) {
    messages_ << "within a step, ";
    describe(progress);
  }
  return !interrupted();
}

bool Monitor::start_line(double pause) {
  const double now = seconds();
  if (now - last_line_ < pause) return false;
  last_line_ = now;
  messages_ << fmt::format("{:.0f} s: ", now);
  return true;
}

std::string Monitor::time_left(std::int64_t done, std::int64_t total) {
  const double time_taken = last_line_ - std::exchange(last_estimate_, last_line_);
  const std::int64_t made = std::max(done - std::exchange(last_done_, done), std::int64_t{1});
  const double left = time_taken * static_cast<double>(total - done) / static_cast<double>(made);
  if (left < 100) return fmt::format("about {:.0f} s left", left);
  return left < 6000 ? fmt::format("about {:.0f} min left", left / 60)
                     : fmt::format("about {:.1f} h left", left / 3600);
}

void Monitor::describe(const Progress& progress) {
  messages_ << fmt::format("{} iterations, marginal error {:.3g}", progress.iterations,
                           progress.marginal_error);
  if (progress.epsilon > 0 && std::isfinite(progress.epsilon))
    messages_ << fmt::format(" at epsilon {:.3g}", progress.epsilon);
  messages_ << '\n';
}

}  // namespace kantor::programs
