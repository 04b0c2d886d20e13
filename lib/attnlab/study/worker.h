#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reproc {
class process;
}

namespace attnlab {

/// A child process that does one run. Its messages join this process's log under a label.
///
/// The child calls `follow_parent_process` before it starts work.
class StudyWorker {
 public:
  struct Exit {
    int code = 0;       ///< 1 if a signal ended it.
    std::string cause;  ///< Its error message, if the code is not 0.
  };

  /// Starts `command` with `input` as its standard input.
  StudyWorker(const std::vector<std::string>& command, std::string_view input, std::string label);

  /// Stops the child if it still runs, and waits for it.
  ~StudyWorker();
  StudyWorker(const StudyWorker&) = delete;
  StudyWorker& operator=(const StudyWorker&) = delete;

  /// Relays what the child writes within `patience`. Once that returns an exit, the child is gone.
  std::optional<Exit> poll(std::chrono::milliseconds patience);

  /// Asks the child to save a checkpoint and end. Further calls do nothing.
  void stop();

 private:
  void relay(std::string_view line);
  Exit reap();

  std::string label_;
  std::unique_ptr<reproc::process> process_;
  std::string partial_line_;
  std::string error_;
  bool stopping_ = false;
};

/// For the child: stops its run, with a checkpoint, if the parent dies. It also leaves the parent's
/// process group, so that Ctrl-C reaches it once, through `StudyWorker::stop`.
void follow_parent_process();

/// The path of the running program.
std::string executable_path();

}  // namespace attnlab
