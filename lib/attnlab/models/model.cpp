#include <ATen/ATen.h>
#include <attnlab/base/random.h>
#include <attnlab/models/model.h>
#include <attnlab/models/pointer.h>
#include <attnlab/ops/mode.h>
#include <attnlab/ops/rows.h>

namespace attnlab {
namespace {

void read_initializer(config::Section model, bool is_recurrent, Initializer& initializer) {
  using Scheme = Initializer::Scheme;
  if (!is_recurrent) {
    initializer.scheme = model.choice("init", Scheme::scaled_xavier,
                                      {{"scaled_xavier", Scheme::scaled_xavier},
                                       {"xavier", Scheme::xavier},
                                       {"joint_xavier", Scheme::joint_xavier},
                                       {"kaiming", Scheme::kaiming},
                                       {"gpt2", Scheme::gpt2}},
                                      "How the weights start; see models.md");
  } else {
    initializer.scheme = model.choice("init", Scheme::xavier,
                                      {{"xavier", Scheme::xavier},
                                       {"uniform", Scheme::uniform},
                                       {"bahdanau", Scheme::bahdanau},
                                       {"lecun", Scheme::lecun}},
                                      "How the weights start; see models.md");
  }
  if (initializer.scheme == Scheme::uniform) {
    initializer.range = model.number("init_range", initializer.range, config::positive,
                                     "Weights start between plus and minus this");
  }
}

Tensor every_second(const Packed& tokens) {
  const std::vector<int64_t> positions = tokens.layout.positions(tokens.layout.tokens());
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < std::ssize(positions); ++row) {
    if (positions[row] % 2 == 1) rows.push_back(row);
  }
  return index_tensor(rows, tokens.rows.device());
}

}  // namespace

Batch make_batch(std::span<const Sentence> sources, std::span<const Sentence> targets,
                 at::Device device) {
  const Packed gold = pack_tokens(targets, device);
  // Each sentence ends with the end token, so one roll puts it before each sentence.
  return {pack_tokens(sources, device), {gold.rows.roll(1), gold.layout}, gold.rows};
}

Tensor Model::features(const Batch& batch) {
  State state = encode(batch.source);
  return decode(batch.previous, state);
}

Tensor Model::counted_rows(const Tensor& rows, const Batch& batch) const {
  return counts_all() ? rows : ops::gather_rows(rows, every_second(batch.previous));
}

ops::Loss Model::loss(const Batch& batch, ops::Smoothing smoothing) {
  if (!counts_all()) {
    ops::Loss loss = ops::output_loss(counted_rows(features(batch), batch), output(),
                                      counted_rows(batch.gold, batch), smoothing);
    for (Tensor* own : {&loss.gold_log, &loss.correct}) {
      *own = own->new_zeros(batch.gold.sizes())
                 .index_copy(0, every_second(batch.previous), own->detach());
    }
    return loss;
  }
  if (!pointer_) return ops::output_loss(features(batch), output(), batch.gold, smoothing);
  State state = encode(batch.source);
  const Tensor decoded = decode(batch.previous, state);
  return pointer_->loss(decoded, output(), state.alignment, batch.gold, smoothing);
}

Tensor Model::log_probabilities(const Tensor& features, const State& state) const {
  return pointer_ ? pointer_->log_probabilities(features, output(), state.alignment)
                  : ops::log_probabilities(features, output());
}

void Model::add_pointer(int64_t width, VocabularySizes sizes) {
  pointer_ = register_module("pointer", std::make_shared<Pointer>(width, sizes));
}

Packed Model::within_vocabulary(const Packed& tokens) const {
  return pointer_ ? Packed{pointer_->within_vocabulary(tokens.rows), tokens.layout} : tokens;
}

void Model::remember_tokens(const Packed& source, State& state) const {
  if (!pointer_) return;
  state.alignment.is_wanted = true;
  state.tensor(this, "tokens", State::Per::source) = pad(source.rows, source.layout);
}

Tensor Model::source_tokens(const Layout& previous, State& state) const {
  if (!pointer_) return {};
  const Tensor& tokens = state.tensor(this, "tokens", State::Per::source);
  std::vector<int64_t> sentences;
  for (int64_t i = 0; i < previous.size(); ++i) {
    sentences.insert(sentences.end(), previous.lengths()[i],
                     i / (previous.size() / tokens.size(0)));
  }
  return tokens.index_select(0, index_tensor(sentences, tokens.device()));
}

void Model::leave_for_pointer(const std::vector<Tensor>& switch_input, const Tensor& tokens,
                              State& state) const {
  if (!pointer_) return;
  state.alignment.switch_input = at::cat(switch_input, 1);
  state.alignment.tokens = tokens;
}

bool read_copy(config::Section model) {
  return model.flag("copy", false,
                    "A pointer-generator: the cross-attention may copy a token. It needs a joint "
                    "vocabulary");
}

int64_t Model::parameter_count() const {
  int64_t count = 0;
  for (const Tensor& parameter : parameters()) count += parameter.numel();
  return count;
}

Bias read_hidden_bias(config::Section model) {
  const bool biased = model.flag(
      "hidden_bias", true, "Give biases to feed-forward networks, cells, bridges and the readout");
  return biased ? Bias::yes : Bias::no;
}

Registry<std::function<ModelSettings(config::Section)>>& architectures() {
  static Registry<std::function<ModelSettings(config::Section)>> registry;
  return registry;
}

ModelSettings read_model_settings(config::Section model) {
  ModelSettings settings = architectures().at(
      model.name("type", "transformer", architectures().names(), "The architecture"))(model);
  settings.copies_unknown =
      settings.copies &&
      model.flag("copy_unknown", true,
                 "A word that the vocabulary lacks is copied as it is spelled, and not as `<unk>`");
  read_initializer(model, settings.is_recurrent, settings.initializer);
  settings.source_prefix =
      model.optional_text("source_prefix", "Words that go before every source, such as T5's task")
          .value_or("");
  return settings;
}

std::shared_ptr<Model> make_model(const ModelSettings& settings, VocabularySizes sizes,
                                  uint64_t seed) {
  ops::forget_shapes();
  ops::seed_pass(derive_seed(seed, "construct"));  // For parts that draw their own weights.
  std::shared_ptr<Model> model = settings.construct(sizes);
  initialize(*model, settings.initializer, derive_seed(seed, "initialize"));
  return model;
}

}  // namespace attnlab
