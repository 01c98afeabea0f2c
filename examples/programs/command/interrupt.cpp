#include "command/interrupt.hpp"

#include <atomic>
#include <csignal>

namespace kantor::programs {
namespace {

std::atomic<bool> signalled = false;

void note_signal(int number) {
  signalled = true;
  if (number == SIGINT) (void)std::signal(SIGINT, SIG_DFL);
}

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM}) (void)std::signal(number, note_signal);
}

bool interrupted() { return signalled; }

}  // namespace kantor::programs
