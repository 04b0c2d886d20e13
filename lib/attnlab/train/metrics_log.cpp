#include <attnlab/base/files.h>
#include <attnlab/train/metrics_log.h>

#include <cerrno>
#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace attnlab {
namespace {

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// "dev_loss" becomes "dev/loss", and "loss" "train/loss".
void add_event(EventFile& events, const nlohmann::ordered_json& row, double started_at) {
  std::vector<EventFile::Scalar> scalars;
  for (const auto& [key, value] : row.items()) {
    if (key == "update" || key == "train_seconds" || !value.is_number()) continue;
    scalars.push_back(
        {key.starts_with("dev_") ? "dev/" + key.substr(4) : "train/" + key, value.get<float>()});
  }
  events.add(row.value("update", int64_t{0}), started_at + row.value("train_seconds", 0.0),
             scalars);
}

}  // namespace

MetricsLog::MetricsLog(std::filesystem::path path, uint64_t bytes)
    : path_(std::move(path)), events_(path_.parent_path() / "events.out.tfevents.attnlab") {
  std::vector<nlohmann::ordered_json> rows;
  if (std::filesystem::exists(path_)) {
    // After a power cut the file may be shorter than the checkpoint knew it, and end inside a row.
    const std::string kept = read_file(path_).substr(0, bytes);
    const size_t last_end = kept.rfind('\n');
    bytes_ = last_end == std::string::npos ? 0 : last_end + 1;
    std::filesystem::resize_file(path_, bytes_);
    std::istringstream lines(kept.substr(0, bytes_));
    for (std::string line; std::getline(lines, line);) {
      auto row = nlohmann::ordered_json::parse(line, nullptr, /*allow_exceptions=*/false);
      if (row.is_object()) rows.push_back(std::move(row));
    }
  }
  stream_.open(path_, std::ios::binary | std::ios::app);
  started_at_ = seconds_since_1970() - (rows.empty() ? 0 : rows.back().value("train_seconds", 0.0));
  events_.start(started_at_);
  for (const auto& row : rows) add_event(events_, row, started_at_);
}

void MetricsLog::add_row(const TrainingState& state, const std::optional<Validation>& validation) {
  const RecentUpdates& recent = state.recent;
  const auto tokens = static_cast<double>(recent.target_tokens);
  nlohmann::ordered_json row = {{"update", state.update},
                                {"epoch", state.epochs_done},
                                {"train_seconds", state.seconds},
                                {"target_tokens", state.target_tokens},
                                {"tokens_per_second", tokens / recent.seconds},
                                {"loss", recent.loss / tokens},
                                {"lr", recent.rate},
                                {"gradient_norm", recent.gradient_norm}};
  if (validation) {
    row["dev_loss"] = validation->loss;
    row["dev_perplexity"] = std::exp(validation->loss);
    row["dev_accuracy"] = validation->accuracy;
    if (validation->score) row.emplace("dev_" + validation->metric, *validation->score);
  }
  const std::string line = row.dump() + '\n';
  if (!(stream_ << line << std::flush)) {
    throw std::system_error(errno, std::generic_category(), path_.string() + ": cannot write");
  }
  bytes_ += line.size();
  add_event(events_, row, started_at_);
}

}  // namespace attnlab
