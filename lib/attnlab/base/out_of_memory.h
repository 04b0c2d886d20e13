#pragma once

#include <new>

namespace attnlab {

/// What the allocators throw. A study and a run's log show a failure by its `what`.
class OutOfMemory : public std::bad_alloc {
 public:
  const char* what() const noexcept override { return "out of memory"; }
};

}  // namespace attnlab
