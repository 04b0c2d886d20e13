#include <attnlab/base/counted.h>
#include <attnlab/base/files.h>
#include <attnlab/base/log.h>
#include <attnlab/corpus/cache_contents.h>
#include <attnlab/report/table.h>

#include <map>
#include <utility>

#include "command.h"

namespace attnlab::app {
namespace {

std::string megabytes(uintmax_t bytes) {
  return fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6);
}

class CacheCommand final : public Command {
 public:
  void declare(CLI::App& flags) override {
    prune_ = flags.add_subcommand("prune", "Delete what can be derived again from the corpora");
    prune_->add_option("--older-than", days_, "Only what has not been used for this many days")
        ->type_name("DAYS")
        ->check(CLI::NonNegativeNumber);
    prune_->add_flag("--downloads", downloads_, "Delete downloaded corpora too");
  }

  void run() override {
    if (prune_->parsed()) prune();
    show();
  }

 private:
  void prune() const {
    int64_t count = 0;
    uintmax_t bytes = 0;
    for (const corpus::CachedItem& item : corpus::cached_items()) {
      if (item.idle_days < days_ || (item.kind == corpus::download_kind && !downloads_)) continue;
      if (!corpus::remove_cached(item)) {
        log::info("{} is in use, and stays", item.folder.string());
        continue;
      }
      ++count;
      bytes += item.bytes;
    }
    log::info("deleted {}, {}", counted(count, "item"), megabytes(bytes));
  }

  static void show() {
    std::map<std::string, std::pair<int64_t, uintmax_t>> kinds;
    uintmax_t total = 0;
    for (const corpus::CachedItem& item : corpus::cached_items()) {
      ++kinds[item.kind].first;
      kinds[item.kind].second += item.bytes;
      total += item.bytes;
    }
    report::Table table;
    table.columns = {{"Kind", false}, {"Items"}, {"Size"}};
    for (const auto& [kind, sums] : kinds) {
      table.rows.push_back({kind, std::to_string(sums.first), megabytes(sums.second)});
    }
    table.notes = {fmt::format("{} of corpora in {}", megabytes(total), cache_folder().string())};
    write_stdout(report::to_text(table));
  }

  CLI::App* prune_ = nullptr;
  double days_ = 0;
  bool downloads_ = false;
};

const bool cache_added =
    add_command<CacheCommand>("cache", "Show the size of the corpus cache, or prune it");

}  // namespace
}  // namespace attnlab::app
