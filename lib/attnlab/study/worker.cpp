#include <attnlab/base/log.h>
#include <attnlab/study/worker.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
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
#include <reproc++/reproc.hpp>
#include <span>
#include <system_error>
#include <tuple>
#include <utility>

namespace attnlab {

StudyWorker::StudyWorker(const std::vector<std::string>& command, std::string_view input,
                         std::string label)
    : label_(std::move(label)), process_(std::make_unique<reproc::process>()) {
  constexpr const char* failure = "cannot start a worker process";
  // A nameless file, unlike a pipe, takes any amount without waiting for the child.
  const auto close_file = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close_file)> file(std::tmpfile());
  if (!file || std::fwrite(input.data(), 1, input.size(), file.get()) != input.size() ||
      std::fflush(file.get()) != 0 || lseek(fileno(file.get()), 0, SEEK_SET) != 0) {
    throw std::system_error(errno, std::generic_category(), failure);
  }
  reproc::options options;
  options.redirect.in.file = file.get();
  options.redirect.err.type = reproc::redirect::stdout_;
  if (const auto error = process_->start(command, options)) throw std::system_error(error, failure);
}

StudyWorker::~StudyWorker() {
  stop();
  std::ignore = process_->close(reproc::stream::out);
  reap();
}

std::optional<StudyWorker::Exit> StudyWorker::poll(std::chrono::milliseconds patience) {
  if (process_->poll(reproc::event::out, patience).first == 0) return std::nullopt;
  std::array<uint8_t, 4096> block{};
  const auto [count, error] = process_->read(reproc::stream::out, block.data(), block.size());
  if (error == std::errc::interrupted) return std::nullopt;
  if (error) return reap();
  for (const uint8_t letter : std::span(block).first(count)) {
    if (letter == '\n') {
      relay(std::exchange(partial_line_, {}));
    } else {
      partial_line_ += static_cast<char>(letter);
    }
  }
  return std::nullopt;
}

void StudyWorker::stop() {
  if (!std::exchange(stopping_, true)) std::ignore = process_->terminate();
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
  int code = 0;
  std::error_code error;
  do {
    std::tie(code, error) = process_->wait(reproc::infinite);
  } while (error == std::errc::interrupted);
  if (error) return {1, "its process was lost: " + error.message()};
  // As a shell does, reproc adds this to the number of the signal that ended a process.
  constexpr int signalled = 128;
  if (code > signalled && code < signalled + NSIG) {
    return {1, fmt::format("its process was ended by a signal: {}", strsignal(code - signalled))};
  }
  return {code, error_.empty() ? fmt::format("its process exited with {}", code) : error_};
}

void follow_parent_process() {
  setpgid(0, 0);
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
