#pragma once

#include <csignal>

namespace attnlab {

/// While it lives, SIGINT and SIGTERM only set a flag. A repeated signal does no more, since
/// `timeout` and job schedulers often deliver one twice.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

  static bool requested();

 private:
  struct sigaction on_interrupt_{};
  struct sigaction on_terminate_{};
};

}  // namespace attnlab
