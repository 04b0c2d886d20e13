#include <attnlab/pretrained/t5.h>
#include <attnlab/pretrained/t5_vocabulary.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

namespace attnlab {
namespace {

struct T5Activation {
  std::string_view projection;  ///< Its `feed_forward_proj`,
  std::string_view function;    ///< and the `dense_act_fn` that goes with it.
  std::string_view own;
};

constexpr std::array t5_activations{
    T5Activation{"relu", "relu", "relu"}, T5Activation{"gated-gelu", "gelu_new", "geglu"},
    T5Activation{"silu", "silu", "silu"}, T5Activation{"gated-silu", "silu", "swiglu"}};

/// config.json. The defaults are those of `transformers`.
class T5Config {
 public:
  explicit T5Config(const ModelFiles& files)
      : where_(files.where("config.json")), json_(files.json("config.json")) {
    if (json_.is_null()) throw files.lacks("config.json");
    const auto type = get<std::string>("model_type", "");
    require(type == "t5", fmt::format(R"(model_type is {:?}; only "t5" can be imported)", type));
    require(get<int64_t>("decoder_start_token_id", 0) == 0, "decoder_start_token_id must be 0");
    activation_ = read_activation();
  }

  int64_t rows() const { return count("vocab_size", 32128); }
  int64_t width() const { return count("d_model", 512); }
  int64_t inner_width() const { return count("d_ff", 2048); }
  int64_t heads() const { return count("num_heads", 8); }
  int64_t head_width() const { return count("d_kv", 64); }
  int64_t buckets() const { return count("relative_attention_num_buckets", 32); }
  int64_t encoder_layers() const { return count("num_layers", 6); }
  int64_t decoder_layers() const { return count("num_decoder_layers", encoder_layers()); }
  int64_t end_token() const { return get<int64_t>("eos_token_id", 1); }
  bool is_gated() const { return activation_.projection.starts_with("gated"); }
  bool is_tied() const { return get("tie_word_embeddings", true); }

  std::string settings(bool has_own_output) const {
    return fmt::format(R"(  encoder_layers: {}
  decoder_layers: {}
  d_model: {}
  d_ff: {}
  activation: {}
  hidden_bias: false
  norm: pre
  norm_type: rms
  norm_eps: {}
  positions: none
  tie_embeddings: {}
  scale_embeddings: false
  scale_output: {}
  start_token: zero
  dropout: {}
  activation_dropout: {}
  attention:
    score: dot
    heads: {}
    d_k: {}
    d_v: {}
    bias: false
    dropout: {}
    positions: t5
    buckets: {}
    max_distance: {}
)",
                       encoder_layers(), decoder_layers(), width(), inner_width(), activation_.own,
                       get("layer_norm_epsilon", 1e-6), has_own_output ? "input" : "all",
                       get("scale_decoder_outputs", is_tied()), dropout(), dropout(), heads(),
                       head_width(), head_width(), dropout(), buckets(),
                       count("relative_attention_max_distance", 128));
  }

 private:
  void require(bool holds, const std::string& cause) const {
    if (!holds) throw InputError(where_, cause);
  }

  template <typename Value>
  Value get(const char* key, Value fallback) const {
    const auto found = json_.find(key);
    if (found == json_.end() || found->is_null()) return fallback;
    const nlohmann::json usual = fallback;
    require(usual.is_number_float()     ? found->is_number()
            : usual.is_number_integer() ? found->is_number_integer()
                                        : found->type() == usual.type(),
            fmt::format("{} must be a value such as {}", key, usual.dump()));
    return found->template get<Value>();
  }

  int64_t count(const char* key, int64_t fallback) const {
    const int64_t value = get(key, fallback);
    require(value >= 1 && value <= 1'000'000, fmt::format("{} must be from 1 to 1,000,000", key));
    return value;
  }

  double dropout() const { return get("dropout_rate", 0.1); }

  T5Activation read_activation() const {
    const auto name = get<std::string>("feed_forward_proj", "relu");
    const auto* found = std::ranges::find(t5_activations, name, &T5Activation::projection);
    require(
        found != t5_activations.end(),
        fmt::format("feed_forward_proj is {:?}, not relu, silu, gated-gelu or gated-silu", name));
    const auto function = get("dense_act_fn", std::string(found->function));
    require(function == found->function,
            fmt::format("dense_act_fn is {:?}, not {:?}", function, found->function));
    return *found;
  }

  Location where_;
  nlohmann::json json_;
  T5Activation activation_;
};

/// Takes each of a checkpoint's tensors once, under attnlab's name for it.
class T5Weights {
 public:
  T5Weights(const ModelFiles& files, const T5Config& config)
      : config_(config), where_(files.where("model.safetensors")), theirs_(files.weights()) {}

  NamedTensors convert() {
    take_embeddings();
    take_stack("encoder", config_.encoder_layers());
    take_stack("decoder", config_.decoder_layers());
    // The first checkpoints have this table, which no code reads.
    theirs_.erase("decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight");
    if (!theirs_.empty()) {
      throw InputError(where_,
                       fmt::format("the T5 of config.json has no {:?}", theirs_.begin()->first));
    }
    return std::move(own_);
  }

 private:
  void take(const std::string& from, const std::string& to, const std::vector<int64_t>& shape) {
    auto found = theirs_.extract(from + ".weight");
    if (found.empty()) throw InputError(where_, fmt::format(R"(it lacks "{}.weight")", from));
    if (found.mapped().sizes().vec() != shape) {
      throw InputError(where_, fmt::format(R"("{}" has the shape {}, but config.json gives {})",
                                           found.key(), found.mapped().sizes().vec(), shape));
    }
    own_[to + ".weight"] = found.mapped();
  }

  void take_embeddings() {
    const std::vector<int64_t> shape{config_.rows(), config_.width()};
    // A tied matrix may be saved under any of its names.
    std::string saved = "shared";
    for (const char* other : {"encoder.embed_tokens", "decoder.embed_tokens"}) {
      if (!theirs_.contains(saved + ".weight") &&
          theirs_.contains(other + std::string(".weight"))) {
        saved = other;
      }
    }
    take(saved, "target_embedding", shape);
    const at::Tensor shared = own_.at("target_embedding.weight");
    std::erase_if(theirs_, [&](const auto& entry) {
      const auto& [name, tensor] = entry;
      const bool is_tied =
          name.ends_with(".embed_tokens.weight") || (name == "lm_head.weight" && config_.is_tied());
      return is_tied && tensor.scalar_type() == shared.scalar_type() && tensor.equal(shared);
    });
    if (!config_.is_tied() || theirs_.contains("lm_head.weight")) take("lm_head", "output", shape);
  }

  void take_stack(const std::string& side, int64_t layers) {
    for (int64_t layer = 0; layer < layers; ++layer) {
      const std::string own = fmt::format("{}.{}.", side, layer);
      int place = 0;
      const auto sublayer = [&](const char* norm) {
        std::string name = fmt::format("{}.block.{}.layer.{}.", side, layer, place++);
        take(name + "layer_norm", own + norm, {config_.width()});
        return name;
      };
      take_attention(sublayer("self_norm") + "SelfAttention.", own + "self_attention.");
      if (side == "decoder") {
        take_attention(sublayer("source_norm") + "EncDecAttention.", own + "source_attention.");
      }
      take_feed_forward(sublayer("feed_forward_norm") + "DenseReluDense.", own + "feed_forward.");
    }
    take(side + ".block.0.layer.0.SelfAttention.relative_attention_bias",
         side + ".0.self_attention.positions.table", {config_.buckets(), config_.heads()});
    take(side + ".final_layer_norm", side + "_norm", {config_.width()});
  }

  void take_attention(const std::string& from, const std::string& to) {
    const int64_t heads = config_.heads() * config_.head_width();
    take(from + "q", to + "query", {heads, config_.width()});
    take(from + "k", to + "key", {heads, config_.width()});
    take(from + "v", to + "value", {heads, config_.width()});
    take(from + "o", to + "output", {config_.width(), heads});
  }

  void take_feed_forward(const std::string& from, const std::string& to) {
    const std::vector<int64_t> expanding{config_.inner_width(), config_.width()};
    take(from + (config_.is_gated() ? "wi_0" : "wi"), to + "expand", expanding);
    if (config_.is_gated()) take(from + "wi_1", to + "gated", expanding);
    take(from + "wo", to + "contract", {config_.width(), config_.inner_width()});
  }

  const T5Config& config_;
  Location where_;
  NamedTensors theirs_;
  NamedTensors own_;
};

}  // namespace

Pretrained read_t5(const ModelFiles& files) {
  // The small files come first, so that another kind of model is refused before a long download.
  const T5Config config(files);
  Pretrained t5;
  t5.vocabulary = read_t5_vocabulary(files, {config.rows(), config.end_token()});
  t5.weights = T5Weights(files, config).convert();
  t5.settings = config.settings(t5.weights.contains("output.weight"));
  return t5;
}

}  // namespace attnlab
