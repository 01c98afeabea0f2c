#include "interpreter.hpp"

#include <array>
#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#ifdef __GLIBCXX__
#include <cxxabi.h>
#endif

namespace kantor::python {
namespace {

/// Before 3.14, Python ends a daemon thread that wants the GIL during shutdown by unwinding its
/// stack, which would abort the process at the first destructor. Later releases let such a thread
/// sleep until the process ends, and so does this.
void sleep_if_ended(detail::FunctionView<void()> work) {
#ifdef __GLIBCXX__
  try {
    work();
  } catch (const abi::__forced_unwind&) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
#else
  work();
#endif
}

/// What this thread needs to retake the GIL; null unless a `Computation` has released it.
PyThreadState*& released_state() {
  static thread_local PyThreadState* state = nullptr;
  return state;
}

void release_gil() { released_state() = PyEval_SaveThread(); }

void retake_gil() {
  sleep_if_ended([] { PyEval_RestoreThread(std::exchange(released_state(), nullptr)); });
}

/// `PyGILState_Ensure` alone would do, but it crashes in a daemon thread once Python has ended.
class HeldGil {
 public:
  HeldGil() {
    if (was_released_) retake_gil();
    state_ = PyGILState_Ensure();
  }
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil() {
    PyGILState_Release(state_);
    if (was_released_) release_gil();
  }

 private:
  bool was_released_ = released_state() != nullptr;
  PyGILState_STATE state_ = PyGILState_LOCKED;
};

template <class Number>
double call_with(const BinaryFunction& callee, Number first, Number second) {
  double value = 0;
  with_gil([&] {
    const nb::object answer = callee.function(first, second);
    if (!read_real(answer, value)) {
      detail::reject(callee.name, "(", first, ", ", second, ") is ", nb::repr(answer).c_str(),
                     ", but must be a real number");
    }
  });
  return value;
}

}  // namespace

void with_gil(detail::FunctionView<void()> work) {
  const HeldGil gil;
  sleep_if_ended(work);
}

Computation::Computation(Calls calls)
    : keeps_gil_(calls == Calls::python),
      on_heartbeat_([this](const Progress& /*progress*/) {
        attend();
        return true;
      }),
      watch_("time_limit", std::nullopt, on_heartbeat_) {
  if (keeps_gil_) return;
  watch_.relax();
  release_gil();
}

Computation::~Computation() {
  if (!keeps_gil_) retake_gil();
}

void Computation::attend() {
  // A heartbeat comes every 0.05 s, and a busy thread takes 5 ms to hand over the GIL.
  constexpr int heartbeats_per_check = 3;
  if (keeps_gil_) {
    // A built-in function never yields to other threads by itself.
    release_gil();
    retake_gil();
  }
  if (++heartbeats_ % heartbeats_per_check != 0) return;
  with_gil([] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
}

Exclusive::Exclusive(const char* name, bool& busy) : busy_(busy) {
  // The GIL guards the flag.
  if (busy) {
    throw std::runtime_error(std::string("this ") + name +
                             " is in use, on another thread or around this callback: make one "
                             "for each thread");
  }
  busy = true;
}

bool read_real(nb::handle given, double& value) {
  // NumPy's complex numbers would convert, and lose their imaginary parts.
  if (!nb::isinstance<nb::float_>(given) && !nb::isinstance<nb::int_>(given)) {
    const nb::object dtype = nb::getattr(given, "dtype", nb::none());
    if (nb::getattr(dtype, "kind", nb::none()).equal(nb::str("c"))) return false;
  }
  return nb::try_cast(given, value);
}

double BinaryFunction::operator()(int i, int j) const { return call_with(*this, i, j); }
double BinaryFunction::operator()(double x, double y) const { return call_with(*this, x, y); }

nb::handle python_status(Status status) {
  // Looked up once, since that takes as long as a small solve. The class keeps its members alive.
  constexpr std::size_t statuses = static_cast<std::size_t>(Status::stalled) + 1;
  static std::array<nb::handle, statuses> members;
  nb::handle& member = members.at(static_cast<std::size_t>(status));
  if (!member) {
    const std::string name(to_string(status));
    member =
        nb::getattr(nb::module_::import_("kantor.status").attr("Status"), name.c_str()).release();
  }
  return member;
}

}  // namespace kantor::python
