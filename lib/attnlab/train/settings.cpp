#include <attnlab/config/node.h>
#include <attnlab/config/values.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/train/settings.h>

#include <cmath>
#include <set>
#include <vector>

namespace attnlab {
namespace {

using config::Affects;
using OptimizerType = OptimizerSettings::Type;
using ScheduleType = ScheduleSettings::Type;

constexpr config::Range update_count = config::between(1, 1e12);

void read_length(config::Section& train, bool transformer, TrainSettings& settings) {
  const size_t by_default = transformer ? 1 : 0;
  if (train.one_of({{"epochs"}, {"steps"}}).value_or(by_default) == 0) {
    settings.epochs = train.number("epochs", 10, {.low = 0, .high = 1e5, .excludes_low = true},
                                   "Passes over the training data; may be fractional.");
  } else {
    settings.steps = train.integer("steps", 100'000, config::between(0, update_count.high),
                                   "Updates, in place of epochs. 0 keeps the first weights.");
  }
  for (const char* key : {"epochs", "steps"}) train.affects(key, Affects::length);
}

ScheduleSettings read_schedule(config::Section section, ScheduleType fallback) {
  ScheduleSettings schedule;
  schedule.type = section.choice("type", fallback,
                                 {{"noam", ScheduleType::noam},
                                  {"inverse_sqrt", ScheduleType::inverse_sqrt},
                                  {"linear", ScheduleType::linear},
                                  {"cosine", ScheduleType::cosine},
                                  {"step", ScheduleType::step},
                                  {"plateau", ScheduleType::plateau},
                                  {"constant", ScheduleType::constant}},
                                 "How the learning rate falls from its peak after the warm-up.");
  const bool by_root = schedule.falls_by_root();
  schedule.warmup = section.integer("warmup", by_root ? 4000 : 0, config::at_least(by_root ? 1 : 0),
                                    "Updates over which the rate rises linearly to its peak.");
  if (schedule.depends_on_length()) {
    schedule.floor =
        section
            .optional_number("floor", config::fraction,
                             "The share of the peak that the rate falls to, in place of 0.")
            .value_or(0);
  }
  if (schedule.type == ScheduleType::step || schedule.type == ScheduleType::plateau) {
    schedule.factor = section.number(
        "factor", 0.5, {.low = 0, .high = 1, .excludes_low = true, .excludes_high = true},
        "What each cut multiplies the rate by.");
  }
  if (schedule.type == ScheduleType::step) {
    schedule.every_epochs =
        section.number("every_epochs", 1, config::positive, "Epochs from one cut to the next.");
    schedule.after_epochs = section.number("after_epochs", schedule.every_epochs, config::positive,
                                           "Epochs before the first cut.");
  }
  if (schedule.type == ScheduleType::plateau) {
    schedule.patience = section.integer("patience", 2, config::at_least(1),
                                        "Validations in a row without a new best before a cut.");
  }
  return schedule;
}

double default_rate(const OptimizerSettings& optimizer, const ScheduleSettings& schedule,
                    const ModelSettings& model) {
  if (schedule.type == ScheduleType::noam) {
    // Vaswani et al. (2017), equation 3, at the end of the warm-up.
    return 1 / std::sqrt(static_cast<double>(model.width) * static_cast<double>(schedule.warmup));
  }
  if (!optimizer.has_adam()) return 1;
  return model.is_recurrent ? 2e-3 : 5e-4;
}

/// The two are read together, since each one's defaults depend on the other's type.
void read_optimization(config::Section& train, const ModelSettings& model,
                       TrainSettings& settings) {
  const bool transformer = !model.is_recurrent;
  config::Section section = train.section("optimizer");
  OptimizerSettings& optimizer = settings.optimizer;
  optimizer.type = section.choice("type", OptimizerType::adam,
                                  {{"adam", OptimizerType::adam},
                                   {"adamw", OptimizerType::adamw},
                                   {"muon", OptimizerType::muon},
                                   {"adadelta", OptimizerType::adadelta},
                                   {"sgd", OptimizerType::sgd}},
                                  "The update rule.");
  const bool adam = optimizer.has_adam();
  settings.schedule = read_schedule(
      train.section("schedule"), transformer && adam ? ScheduleType::noam : ScheduleType::constant);
  optimizer.rate = section.number(
      "lr", default_rate(optimizer, settings.schedule, model), config::positive,
      "The peak learning rate, under every schedule. Noam's default is (d_model * warmup)^-0.5.");

  if (adam) {
    const std::vector<double> betas =
        section.numbers("betas", {0.9, transformer ? 0.98 : 0.999}, config::fraction,
                        "Decay of the running means of the gradient and of its square.");
    section.require(betas.size() == 2, "betas",
                    section.path_of("betas") + " needs two numbers, as in [0.9, 0.98]");
    if (betas.size() == 2) {
      optimizer.beta1 = betas[0];
      optimizer.beta2 = betas[1];
    }
  }
  if (optimizer.type == OptimizerType::muon) {
    optimizer.momentum = section.number("momentum", 0.95, config::fraction,
                                        "Decay of the running mean of a hidden matrix's gradient.");
  }
  if (optimizer.type == OptimizerType::adadelta) {
    optimizer.rho = section.number("rho", 0.95, config::fraction, "Decay of Adadelta's means.");
  }
  if (optimizer.type != OptimizerType::sgd) {
    const double adam_eps = transformer ? 1e-9 : 1e-8;
    optimizer.eps = section.number("eps", adam ? adam_eps : 1e-6, config::positive,
                                   "Keeps the update's denominator from zero.");
  }
  optimizer.weight_decay = section.number(
      "weight_decay", optimizer.has_adamw() ? 0.01 : 0, config::at_least(0),
      "Decoupled from the gradient under adamw and muon; an L2 penalty under the others.");
  settings.l2_penalty =
      train
          .optional_number(
              "l2_penalty", config::at_least(0),
              "Adds this times the sum of the matrices' squares to the loss. Unlike weight_decay, "
              "it is clipped with the gradient, and spares biases and norms.")
          .value_or(0);
  settings.clip_norm = train.number("clip_norm", transformer ? 0 : 1, config::at_least(0),
                                    "The most that the gradient's norm may be; 0 for no limit.");
  if (settings.clip_norm > 0) {
    optimizer.measures_embeddings =
        train.choice("clip_norm_of", true, {{"all", true}, {"no_embeddings", false}},
                     "The gradients that count in that norm. All are scaled alike either way.");
  }
}

void read_loss(config::Section& train, const ModelSettings& model, TrainSettings& settings) {
  settings.smoothing.amount = train.number("label_smoothing", 0.1, config::fraction,
                                           "Probability taken from the gold token in training.");
  if (settings.smoothing.amount > 0) {
    settings.smoothing.spread = train.choice(
        "smoothing_spread", ops::Spread::others,
        {{"others", ops::Spread::others}, {"all", ops::Spread::all}},
        "Where that probability goes: to the other tokens (tensor2tensor), or to all (PyTorch).");
  }
  settings.consistency = train.number(
      "consistency", 0, config::between(0, 100),
      "R-Drop's alpha: each batch takes two passes, which are penalised for disagreeing.");
  train.require(
      settings.consistency == 0 || model.has_dropout, "consistency",
      "train.consistency compares two passes under different dropout, but the model has "
      "none outside its attentions; set model.dropout above 0, or train.consistency to 0");
  settings.loss_unit = train.choice("loss_per", LossUnit::token,
                                    {{"token", LossUnit::token}, {"sentence", LossUnit::sentence}},
                                    "What a batch's summed loss is divided by.");
}

void read_selection(config::Section& train, TrainSettings& settings) {
  settings.checkpoint_every =
      train.integer("checkpoint_every", 500, update_count, "Updates between checkpoints.");
  settings.validate_every = train.integer(
      "validate_every", settings.checkpoint_every, update_count,
      "Updates between validations. If you set checkpoint_every, that is the default.");
  std::vector<std::string> criteria = metrics::metric_names();
  criteria.insert(criteria.begin(), {"loss", "accuracy"});
  settings.validate_by =
      train.name("validate_by", settings.validate_by, criteria,
                 "The dev measure that picks the best weights, stops early and finds a plateau.");
  settings.patience =
      train.optional_integer("patience", config::at_least(1),
                             "Stop after this many validations in a row without a new best.");
  settings.min_gain = train
                          .optional_number("min_gain", config::fraction,
                                           "For a patience, a gain counts only if it beats the "
                                           "last one that counted by this share.")
                          .value_or(0);
  train.require(!settings.patience || settings.schedule.type != ScheduleType::plateau ||
                    *settings.patience > settings.schedule.patience,
                "patience",
                "training would stop before the rate is ever cut; make train.patience larger than "
                "train.schedule.patience");
  settings.final_weights = train.choice("final", FinalWeights::best,
                                        {{"best", FinalWeights::best},
                                         {"last", FinalWeights::last},
                                         {"average", FinalWeights::average}},
                                        "Which weights become the model.");
  if (settings.final_weights == FinalWeights::average) {
    settings.average_last =
        train.integer("average_last", 5, config::between(2, 1000),
                      "Checkpoints to average, counting the weights at the end as the last.");
  } else {
    settings.running_average =
        train
            .optional_number(
                "running_average", config::between(0, 0.5),
                "Validation and the final model use a running average of the weights. The value is "
                "their mean age, as a share of the updates so far; 0 for no average.")
            .value_or(0);
  }
  for (const char* key : {"validate_every", "validate_by"}) train.affects(key, Affects::validation);
  train.affects("patience", Affects::length);
  train.affects("checkpoint_every", settings.average_last > 0 ? Affects::length : Affects::nothing);
}

void read_fine_tuning(config::Section& train, TrainSettings& settings) {
  settings.init_from = train.path(
      "init_from",
      "A finished run, or in a study a system, whose vocabulary and weights to start from.");
  train.affects("init_from", Affects::inputs);
  if (settings.init_from) {
    settings.max_random_share =
        train.number("max_random_share", 0.5, config::between(0, 1),
                     "The share of the parameters that may start at random, for lack of a weight "
                     "with their name and shape.");
    train.affects("max_random_share", Affects::nothing);
  }
  const config::Node* freeze = train.node(
      "freeze",
      "A list of the weights, or modules, that training leaves alone; * matches any text.");
  if (freeze == nullptr) return;
  settings.freeze_location = freeze->where;
  for (const config::Node& pattern : freeze->items()) {
    train.require(pattern.kind == config::Node::Kind::scalar, "freeze",
                  "train.freeze must be a list of names, as in [encoder, \"*.bias\"]");
    settings.freeze.push_back(pattern.text);
  }
  // The same patterns in another order are the same setting.
  config::Node sorted{.kind = config::Node::Kind::list};
  for (const std::string& pattern : std::set(settings.freeze.begin(), settings.freeze.end())) {
    sorted.children.push_back(config::to_node(pattern));
  }
  train.resolve("freeze", sorted);
}

}  // namespace

bool TrainSettings::validates_by_search() const { return metrics::needs_search(validate_by); }

TrainSettings read_train_settings(config::Section train, const ModelSettings& model) {
  TrainSettings settings;
  settings.seed = static_cast<uint64_t>(train.integer(
      "seed", 1, config::at_least(0), "Decides the first weights, the batches and dropout."));
  read_length(train, !model.is_recurrent, settings);
  settings.batch = corpus::read_batch_settings(train);
  settings.micro_batch_tokens =
      train.integer("micro_batch_tokens", 8192, config::at_least(1),
                    "A batch with more target tokens is split, and its gradients added up.");
  read_loss(train, model, settings);
  read_optimization(train, model, settings);
  read_selection(train, settings);
  settings.log_every =
      train.integer("log_every", 100, update_count, "Updates between rows of metrics.jsonl.");
  for (const char* key : {"micro_batch_tokens", "log_every"}) train.affects(key, Affects::nothing);
  read_fine_tuning(train, settings);
  train.follows_data({"epochs", "steps", "batch_tokens", "schedule.type", "schedule.warmup",
                      "optimizer.type", "optimizer.lr", "optimizer.weight_decay", "running_average",
                      "validate_every", "checkpoint_every", "log_every", "patience", "min_gain"});
  return settings;
}

}  // namespace attnlab
