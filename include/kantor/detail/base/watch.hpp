#pragma once

// How a long call is stopped.
//
// A public call that has a `time_limit` or an `on_progress` opens a `Watch`. Every loop that can
// run for long calls `checkpoint()`, which lets the watches of its thread call their callbacks and
// throws `Interrupted` once one of them has stopped. Whoever opens a watch catches that exception
// and returns what it has, as `Status::stopped`. `parallel_for` lends the watches to its threads.

#include <algorithm>
#include <atomic>
#include <functional>
#include <optional>
#include <utility>

#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/base/reject.hpp"
#include "kantor/detail/base/system.hpp"
#include "kantor/status.hpp"

namespace kantor::detail {

/// Unwinds a stopped call from a checkpoint. It is no `std::exception`, and never reaches a caller.
struct Interrupted {};

[[noreturn, gnu::cold, gnu::noinline]] inline void unwind() {
  throw Interrupted{};  // NOLINT(*-exception-baseclass)
}

/// A link in the chain of watches and graces that are open on a thread, from the innermost out.
class WatchScope {
 public:
  WatchScope(const WatchScope&) = delete;
  WatchScope& operator=(const WatchScope&) = delete;

  /// Null if nothing can stop the work of this thread.
  static WatchScope*& innermost() {
    static thread_local WatchScope* scope = nullptr;  // NOLINT(*-non-const-global-variables)
    return scope;
  }

  /// Polls this scope and those around it. Returns whether one has stopped and any grace is over.
  [[gnu::noinline]] bool must_unwind() {
    if (lax_ && skips_poll()) return false;
    const double now = seconds_now();
    if (lax_) plan_skips(now);
    double grace = 0;
    for (WatchScope* scope = this; scope != nullptr; scope = scope->outer_) {
      grace = std::max(grace, scope->grace_);
      scope->poll(now);
      const double stopped_at = scope->stopped_at_;
      if (stopped_at < infinity && (grace == 0 || now - stopped_at >= grace)) return true;
    }
    return false;
  }

  /// For an outermost watch that need not be punctual. While checkpoints come thick and fast, most
  /// of them then do not read the clock, which a small problem would feel.
  void relax() { lax_ = outer_ == nullptr; }

 protected:
  WatchScope(bool open, double grace) : outer_(innermost()), grace_(grace) {
    if (open) innermost() = this;
  }
  virtual ~WatchScope() { innermost() = outer_; }

  virtual void poll(double /*now*/) {}
  void stop(double now) {
    if (!has_stopped()) stopped_at_ = now;
  }
  /// For a scope whose stop is decided elsewhere. Infinity means that there is none.
  void restate_stop(double time) { stopped_at_ = time; }
  [[nodiscard]] bool has_stopped() const { return stopped_at_ < infinity; }

 private:
  struct Skips {
    int left = 0;
    double polled_at = 0;
  };
  static Skips& skips() {
    static thread_local Skips own;  // NOLINT(*-non-const-global-variables)
    return own;
  }
  [[nodiscard]] bool skips_poll() const { return !has_stopped() && skips().left-- > 0; }
  static void plan_skips(double now) {
    constexpr double brief = 1e-4;  // seconds
    constexpr int skipped = 7;
    skips() = {now - skips().polled_at < brief ? skipped : 0, now};
  }

  WatchScope* outer_;
  bool lax_ = false;
  double grace_;
  std::atomic<double> stopped_at_ = infinity;
};

/// Puts this thread under another chain of watches, or under none, for the life of the object.
class UnderWatch {
 public:
  explicit UnderWatch(WatchScope* scope) : own_(std::exchange(WatchScope::innermost(), scope)) {}
  UnderWatch(const UnderWatch&) = delete;
  UnderWatch& operator=(const UnderWatch&) = delete;
  ~UnderWatch() { WatchScope::innermost() = own_; }

 private:
  WatchScope* own_;
};

/// Whether the work of this thread should end now. Callbacks may run, and may throw.
[[nodiscard]] inline bool stop_requested() {
  WatchScope* const scope = WatchScope::innermost();
  return scope != nullptr && scope->must_unwind();
}

/// To be called at least every 20 ms of work. Under a watch it reads the clock, in about 30 ns.
inline void checkpoint() {
  if (stop_requested()) unwind();
}

/// Lets the callbacks be heard while arguments are read. It never unwinds, so that a stop cannot
/// hide a caller's mistake.
inline void heartbeat() { (void)stop_requested(); }

/// The status of a result that is made of two others.
inline Status worse(Status first, Status second) {
  for (const Status status :
       {Status::stopped, Status::infeasible, Status::stalled, Status::iteration_limit}) {
    if (first == status || second == status) return status;
  }
  return Status::converged;
}

/// A solve that is stopped returns, whereas its caller has to unwind.
inline void unwind_if_stopped(Status status) {
  if (status == Status::stopped) unwind();
}

/// Returns false if `work` was cut short by a stop.
template <class Work>
[[nodiscard]] bool completes(const Work& work) {
  try {
    work();
  } catch (const Interrupted&) {
    return false;
  }
  return true;
}

/// Within its scope, checkpoints let work go on for some seconds after a stop, to finish a result.
class Grace final : public WatchScope {
 public:
  /// Leaves half of the promised 0.2 s for what follows.
  static constexpr double brief = 0.1;

  explicit Grace(double seconds) : WatchScope(innermost() != nullptr, seconds) {}
};

/// Enforces a call's time limit, and keeps its callback informed. With neither, it costs nothing.
template <class Report>
class Watch final : public WatchScope {
 public:
  using Callback = std::function<bool(const Report&)>;

  /// `name` is that of the time limit, for messages. `on_progress` must outlive the watch, and
  /// hears `first` until there is news.
  Watch(const char* name, std::optional<double> time_limit, const Callback& on_progress,
        Report first = {})
      : WatchScope(time_limit || on_progress, 0),
        on_progress_(on_progress),
        latest_(std::move(first)) {
    if (time_limit && !(*time_limit >= 0))
      reject(name, " is ", *time_limit, ", but must not be negative or NaN");
    if (!time_limit && !on_progress) return;
    heard_at_ = seconds_now();
    deadline_ = heard_at_ + time_limit.value_or(infinity);
  }

  /// Sets what the callback hears next. Only for the thread that opened the watch, as is `report`.
  void note(const Report& progress) { latest_ = progress; }

  /// Tells the callback now, and returns whether to go on.
  bool report(const Report& progress) {
    note(progress);
    if (on_progress_ && !has_stopped()) call();
    return !has_stopped() && !stop_requested();
  }

  /// `report`, for the options of a back end. Empty if nobody listens.
  [[nodiscard]] Callback callback() {
    if (!on_progress_) return {};
    return [this](const Report& progress) { return report(progress); };
  }

  /// Whether this watch, as opposed to one around it, has asked for a stop.
  [[nodiscard]] bool stopped() const { return has_stopped(); }

 private:
  /// The longest silence after which a checkpoint repeats the latest report, in seconds.
  static constexpr double heartbeat = 0.05;

  void poll(double now) override {
    if (now >= deadline_) stop(deadline_);
    const bool on_own_thread = own_thread_ == &innermost();
    if (on_progress_ && on_own_thread && !has_stopped() && now - heard_at_ >= heartbeat) call();
  }

  void call() {
    // The callback may solve problems of its own, which this watch must leave alone.
    const UnderWatch unwatched(nullptr);
    bool go_on = false;
    try {
      go_on = on_progress_(latest_);
    } catch (...) {
      stop(seconds_now());
      throw;
    }
    heard_at_ = seconds_now();
    if (!go_on) stop(heard_at_);
  }

  const Callback& on_progress_;
  Report latest_;
  WatchScope* const* own_thread_ = &innermost();
  double deadline_ = infinity;
  double heard_at_ = 0;
};

}  // namespace kantor::detail
