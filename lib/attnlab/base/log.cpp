#include <attnlab/base/log.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/dist_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

namespace attnlab::log {
namespace {

struct Sinks {
  Sinks() {
    // On a terminal, a message first wipes any progress bar from its line.
    console->set_pattern(on_terminal() ? "\r\033[K%v" : "%v");
    all->add_sink(console);
    logger.flush_on(spdlog::level::info);
  }

  spdlog::sink_ptr console = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  std::shared_ptr<spdlog::sinks::dist_sink_mt> all =
      std::make_shared<spdlog::sinks::dist_sink_mt>();
  spdlog::logger logger{"attnlab", all};
  std::mutex mutex;  ///< Guards `written_once`.
  std::map<spdlog::sink_ptr, std::set<std::string>> written_once{{console, {}}};
};

Sinks& sinks() {
  static Sinks instance;
  return instance;
}

void write_to(spdlog::logger& logger, Level level, std::string_view message) {
  switch (level) {
    case Level::info:
      logger.log(spdlog::level::info, message);
      break;
    case Level::warning:
      logger.log(spdlog::level::warn, "warning: " + std::string(message));
      break;
    case Level::error:
      logger.log(spdlog::level::err, "error: " + std::string(message));
      break;
  }
}

}  // namespace

void write(Level level, std::string_view message) { write_to(sinks().logger, level, message); }

void once(Level level, std::string_view message) {
  const std::scoped_lock lock(sinks().mutex);
  for (auto& [sink, messages] : sinks().written_once) {
    if (!messages.emplace(message).second) continue;
    spdlog::logger logger("attnlab", sink);
    write_to(logger, level, message);
    logger.flush();
  }
}

void set_quiet(bool quiet) {
  sinks().console->set_level(quiet ? spdlog::level::warn : spdlog::level::info);
}

bool quiet() { return !sinks().console->should_log(spdlog::level::info); }

bool on_terminal() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

struct FileSink::Sink {
  spdlog::sink_ptr file;
};

FileSink::FileSink(const std::filesystem::path& path)
    : sink_(std::make_unique<Sink>(
          Sink{std::make_shared<spdlog::sinks::basic_file_sink_mt>(path.string())})) {
  sink_->file->set_pattern("%Y-%m-%d %H:%M:%S %v");
  sinks().all->add_sink(sink_->file);
  const std::scoped_lock lock(sinks().mutex);
  sinks().written_once.try_emplace(sink_->file);
}

FileSink::~FileSink() {
  sinks().all->remove_sink(sink_->file);
  const std::scoped_lock lock(sinks().mutex);
  sinks().written_once.erase(sink_->file);
}

}  // namespace attnlab::log
