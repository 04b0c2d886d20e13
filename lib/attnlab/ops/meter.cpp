#include <attnlab/ops/meter.h>

namespace attnlab::ops {
namespace {

Meter*& meter_of_thread() {
  thread_local Meter* meter = nullptr;
  return meter;
}

}  // namespace

Meter::Meter() { meter_of_thread() = this; }
Meter::~Meter() { meter_of_thread() = nullptr; }
Meter* Meter::current() { return meter_of_thread(); }

}  // namespace attnlab::ops
