#include <attnlab/run/folder.h>

namespace attnlab {

// The wait outlasts another process's look at the lock.
RunLock::RunLock(const RunFolder& folder) : lock_(folder.lock(), std::chrono::milliseconds(100)) {
  if (!lock_.held())
    throw RunBusy({folder.path.string()}, "another process is working in this folder");
}

}  // namespace attnlab
