#include <attnlab/base/log.h>
#include <attnlab/study/worker.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#include <mach-o/dyld.h>
#define environ (*_NSGetEnviron())
#else
#include <sys/prctl.h>
#endif

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

namespace attnlab {
namespace {

[[noreturn]] void fail_to_start_worker(int reason) {
  throw std::system_error(reason, std::generic_category(), "cannot start a worker process");
}

/// Returns 0, or the reason for failing.
int spawn_in_own_group(std::vector<std::string> command, int input, int output, pid_t& process) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int reason = posix_spawn(&process, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return reason;
}

}  // namespace

StudyWorker::StudyWorker(std::vector<std::string> command, std::string_view input,
                         std::string label)
    : label_(std::move(label)) {
  // A nameless file, unlike a pipe, takes any amount without waiting for the child.
  const auto close_file = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close_file)> file(std::tmpfile());
  std::array<int, 2> ends{};
  if (!file || std::fwrite(input.data(), 1, input.size(), file.get()) != input.size() ||
      std::fflush(file.get()) != 0 || lseek(fileno(file.get()), 0, SEEK_SET) != 0 ||
      pipe(ends.data()) != 0) {
    fail_to_start_worker(errno);
  }
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  const int reason = spawn_in_own_group(std::move(command), fileno(file.get()), ends[1], process_);
  close(ends[1]);
  if (reason != 0) {
    close(ends[0]);
    fail_to_start_worker(reason);
  }
  messages_ = ends[0];
}

StudyWorker::~StudyWorker() {
  stop();
  close(messages_);
  if (process_ != 0) reap();
}

std::optional<StudyWorker::Exit> StudyWorker::poll(std::chrono::milliseconds patience) {
  pollfd watched{.fd = messages_, .events = POLLIN, .revents = 0};
  if (::poll(&watched, 1, static_cast<int>(patience.count())) <= 0) return std::nullopt;
  std::array<char, 4096> block{};
  const ssize_t count = read(messages_, block.data(), block.size());
  if (count < 0 && errno == EINTR) return std::nullopt;
  if (count <= 0) return reap();
  for (const char letter : std::string_view(block.data(), count)) {
    if (letter == '\n') {
      relay(std::exchange(partial_line_, {}));
    } else {
      partial_line_ += letter;
    }
  }
  return std::nullopt;
}

void StudyWorker::stop() {
  if (process_ != 0 && !std::exchange(stopping_, true)) kill(process_, SIGTERM);
}

void StudyWorker::relay(std::string_view line) {
  constexpr std::string_view error = "error: ";
  constexpr std::string_view warning = "warning: ";
  if (!error_.empty()) {
    error_ += fmt::format("\n{}", line);
  } else if (line.starts_with(error)) {
    error_ = line.substr(error.size());
  } else if (line.starts_with(warning)) {
    log::warn("{}: {}", label_, line.substr(warning.size()));
  } else {
    log::info("{}: {}", label_, line);
  }
}

StudyWorker::Exit StudyWorker::reap() {
  int status = 0;
  while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_ = 0;
  if (WIFSIGNALED(status)) {
    return {1, fmt::format("its process was ended by a signal: {}", strsignal(WTERMSIG(status)))};
  }
  const int code = WEXITSTATUS(status);
  return {code, error_.empty() ? fmt::format("its process exited with {}", code) : error_};
}

void follow_parent_process() {
  // With nobody left to read its messages, it must still get to save.
  std::signal(SIGPIPE, SIG_IGN);
#ifndef __APPLE__
  prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
}

std::string executable_path() {
#ifdef __APPLE__
  std::array<char, 4096> path{};
  uint32_t size = path.size();
  _NSGetExecutablePath(path.data(), &size);
  return path.data();
#else
  return std::filesystem::read_symlink("/proc/self/exe").string();
#endif
}

}  // namespace attnlab
