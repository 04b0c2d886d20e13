#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace attnlab {

/// A child process that does one run. Its messages join this process's log under a label.
///
/// It has a process group of its own, so that Ctrl-C reaches it once, through `stop`.
class StudyWorker {
 public:
  struct Exit {
    int code = 0;       ///< 1 if a signal ended it.
    std::string cause;  ///< Its error message, if the code is not 0.
  };

  /// Starts `command` with `input` as its standard input.
  StudyWorker(std::vector<std::string> command, std::string_view input, std::string label);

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
  pid_t process_ = 0;
  int messages_ = -1;
  std::string partial_line_;
  std::string error_;
  bool stopping_ = false;
};

/// For the child: stops its run, with a checkpoint, if the parent dies.
void follow_parent_process();

/// The path of the running program.
std::string executable_path();

}  // namespace attnlab
