#include <attnlab/base/random.h>
#include <attnlab/layers/added_losses.h>
#include <attnlab/ops/mode.h>
#include <attnlab/train/crew.h>
#include <attnlab/train/updater.h>
#include <attnlab/weights/weights.h>
#include <fmt/format.h>

#include <cmath>
#include <vector>

namespace attnlab {
namespace {

Tensor training_loss(Model& model, const Batch& batch, const TrainSettings& settings) {
  AddedLosses added;
  if (settings.consistency == 0) return added.added_to(model.loss(batch, settings.smoothing).total);
  // The second pass draws new dropout masks.
  const Tensor first = model.features(batch);
  const Tensor second = model.features(batch);
  return added.added_to(ops::consistent_loss(first, second, model.output(), batch.gold,
                                             settings.smoothing, settings.consistency),
                        0.5);
}

}  // namespace

Diverged::Diverged(int64_t update, std::string_view measure, double value)
    : std::runtime_error(fmt::format(
          "training diverged at update {}: the {} is {:.3g}; lower train.optimizer.lr, lengthen "
          "train.schedule.warmup or set train.clip_norm",
          update, measure, value)) {}

void require_sane_loss(double loss, std::string_view measure, int64_t update) {
  // Guessing among a million tokens costs 14, and the spikes that training recovers from, tens.
  constexpr double most_loss = 500;
  if (!std::isfinite(loss) || loss > most_loss) throw Diverged(update, measure, loss);
}

Batch gather_batch(const corpus::EncodedCorpus& corpus, std::span<const int64_t> pairs,
                   at::Device device) {
  std::vector<Sentence> sources;
  std::vector<Sentence> targets;
  sources.reserve(pairs.size());
  targets.reserve(pairs.size());
  for (const int64_t pair : pairs) {
    sources.push_back(corpus.source(pair));
    targets.push_back(corpus.target(pair));
  }
  return make_batch(sources, targets, device);
}

double add_gradients(Model& model, const corpus::EncodedCorpus& corpus,
                     std::span<const int64_t> pairs, const TrainSettings& settings, Turn turn) {
  model.train();
  const at::Device device = model.output().weight.device();
  const uint64_t update_seed = derive_seed(derive_seed(settings.seed, "dropout"), turn.update);
  uint64_t pass = static_cast<uint64_t>(turn.rank) << 32U;
  double total = 0;
  for (const corpus::Batch& part :
       corpus::split_batch(corpus, pairs, settings.micro_batch_tokens)) {
    ops::seed_pass(derive_seed(update_seed, pass++));
    const Tensor loss = training_loss(model, gather_batch(corpus, part, device), settings);
    loss.backward();
    total += loss.item<double>();
  }
  return total;
}

Updater::Updater(Model& model, const corpus::EncodedCorpus& corpus, const TrainSettings& settings,
                 Crew* crew)
    : model_(model),
      corpus_(corpus),
      settings_(settings),
      crew_(crew),
      optimizer_(settings.optimizer, named_weights(model), undecayed_weights(model)) {}

UpdateReport Updater::run(std::span<const int64_t> pairs, int64_t update, double rate) {
  UpdateReport report;
  report.loss = crew_ != nullptr ? crew_->add_gradients(model_, corpus_, pairs, settings_, update)
                                 : add_gradients(model_, corpus_, pairs, settings_, {update});
  report.target_tokens = corpus_.target_tokens(pairs);
  const auto tokens = static_cast<double>(report.target_tokens);
  require_sane_loss(report.loss / tokens, "loss per token", update);

  // The gradients are of the summed loss. The step both averages and clips them, in its own pass.
  double scale =
      1 / (settings_.loss_unit == LossUnit::token ? tokens : static_cast<double>(pairs.size()));
  report.gradient_norm = scale * optimizer_.gradient_norm();
  if (!std::isfinite(report.gradient_norm)) {
    throw Diverged(update, "gradient's norm", report.gradient_norm);
  }
  if (settings_.clip_norm > 0 && report.gradient_norm > settings_.clip_norm) {
    scale *= settings_.clip_norm / report.gradient_norm;
  }
  optimizer_.step(update, rate, scale);
  return report;
}

}  // namespace attnlab
