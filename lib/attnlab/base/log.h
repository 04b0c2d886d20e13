#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

/// Messages for the user. They go to stderr, since stdout carries results.
namespace attnlab::log {

enum class Level { info, warning, error };

void write(Level level, std::string_view message);

/// Once to the console, and once to each log file: for notes on a file that is read many times.
void once(Level level, std::string_view message);

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

/// Keeps information and progress off stderr. Warnings and errors still show, and files get all.
void set_quiet(bool quiet);
bool quiet();

/// Whether stderr is a terminal that can redraw a line.
bool on_terminal();

/// While it lives, every message is also appended to a file, with its time.
class FileSink {
 public:
  explicit FileSink(const std::filesystem::path& path);
  ~FileSink();
  FileSink(const FileSink&) = delete;
  FileSink& operator=(const FileSink&) = delete;

 private:
  struct Sink;
  std::unique_ptr<Sink> sink_;
};

}  // namespace attnlab::log
