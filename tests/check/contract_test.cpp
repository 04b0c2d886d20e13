#include <attnlab/attention/attention.h>
#include <attnlab/attention/distances.h>
#include <attnlab/attention/normalizer.h>
#include <attnlab/attention/window.h>
#include <attnlab/base/random.h>
#include <attnlab/check/contract.h>
#include <attnlab/config/parse.h>
#include <fmt/format.h>
#include <models/tiny_models.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <set>

namespace attnlab::testing::contracts {
namespace {

using Names = std::vector<std::string>;
using Points = std::set<std::string>;

std::string transformer_of(const std::string& attention, const std::string& keys = "layers: 1") {
  return fmt::format("{}, d_model: 16, d_ff: 12, attention: {{{}}}", keys, attention);
}

std::string rnn_of(const std::string& attention, const std::string& keys = "cell: gru") {
  return rnn_with(fmt::format("{}, attention: {{{}}}", keys, attention));
}

std::vector<Finding> findings_for(const std::string& model) {
  ops::configure_runtime(1);
  return check_contract(config::parse_yaml("{" + model + "}", "model", {}));
}

/// `changed` is a setting whose effect must be among the findings.
void check_holds(const std::string& model, const std::string& changed = "") {
  CAPTURE(model, changed);
  bool has_effect = changed.empty();
  for (const Finding& finding : findings_for(model)) {
    CAPTURE(finding.point, finding.detail);
    CHECK(finding.verdict != Finding::Verdict::fail);
    has_effect = has_effect || finding.detail.ends_with(changed + " changes the output");
  }
  CHECK(has_effect);

  const auto built = make_model(settings_from(model), tiny_sizes, 1);
  built->eval();
  const Tensor full = built->loss(tiny_batch()).total;
  const ops::ModeGuard mode({.precision = ops::Precision::bf16});
  const Tensor narrow = built->loss(tiny_batch()).total;
  narrow.backward();
  CHECK(gap(narrow, full) < 0.03);
}

/// "key: name" for each part that has a meaning at `site`, but for those that tests register.
template <typename Registry>
Names settings_in(const Registry& parts, const std::string& key, Site site) {
  Names settings;
  for (const std::string& name : parts.names()) {
    if (name.starts_with("test_") || !parts.traits(name).allows(site)) continue;
    settings.push_back(fmt::format("{}: {}", key, name));
  }
  return settings;
}

/// For each independent key, its settings at `site`.
std::vector<Names> settings_at(Site site) {
  std::vector<Names> keys{
      settings_in(scores(), "score", site),
      settings_in(windows(), "window", site),
      settings_in(normalizers(), "normalizer", site),
      {"heads: 1", "heads: 2", "heads: 4, kv_heads: 2", "heads: 2, kv_heads: 1"}};
  if (site != Site::source) keys.push_back(settings_in(distances(), "positions", site));
  return keys;
}

TEST_CASE("every registered part keeps the contract, at each site where it applies", "[contract]") {
  const auto effect_of = [](const std::string& setting, const Names& defaults) {
    if (std::ranges::count(defaults, setting) > 0) return std::string();
    return setting.substr(setting.find(',') == std::string::npos ? 0 : setting.find(',') + 2);
  };
  for (const Site site : {Site::encoder, Site::decoder, Site::source}) {
    for (const Names& key : settings_at(site)) {
      for (const std::string& setting : key) {
        check_holds(transformer_of(fmt::format("{}: {{{}}}", site_name(site), setting)),
                    effect_of(setting, {"score: scaled_dot", "normalizer: softmax"}));
        if (site != Site::source) continue;
        check_holds(rnn_of(setting),
                    effect_of(setting, {"score: additive", "normalizer: softmax", "heads: 1"}));
      }
    }
  }
  check_holds(rnn_of("score: none"), "score: none");
}

/// One setting or none for each key. What a uniform score would leave idle is left out.
std::string draw_settings(Site site, Random& random) {
  std::string drawn = "dropout: 0.1";
  for (const Names& key : settings_at(site)) {
    const size_t index = random.below(key.size() + 1);
    if (index == key.size()) continue;
    const std::string& setting = key[index];
    const bool idle = setting.starts_with("normalizer") || setting.ends_with("rotary");
    if (idle && drawn.find("uniform") != std::string::npos) continue;
    if (setting.starts_with("normalizer") && drawn.find("monotonic") != std::string::npos) continue;
    drawn += ", " + setting + (setting.starts_with("window") ? ", radius: 2" : "");
    if (setting.ends_with("topk")) drawn += ", k: 2";
  }
  return drawn;
}

TEST_CASE("a seeded sample of combinations keeps the contract", "[contract]") {
  Random random(1);
  for (int sample = 0; sample < 6; ++sample) {
    std::string sites;
    for (const Site site : {Site::encoder, Site::decoder, Site::source}) {
      std::string keys = "{" + draw_settings(site, random) + "}";
      if (sample % 3 == 0) keys = fmt::format("{{layers: {{2: {}}}}}", keys);
      sites += fmt::format("{}: {}, ", site_name(site), keys);
    }
    check_holds(transformer_of(sites, sample % 2 == 0 ? "layers: 2, norm: pre" : "layers: 2"));
  }
  for (const char* wiring : {"luong", "bahdanau", "conditional"}) {
    for (const char* keys : {"cell: gru", "cell: lstm, layers: 2", "reverse_source: true"}) {
      check_holds(
          rnn_of(draw_settings(Site::source, random), fmt::format("wiring: {}, {}", wiring, keys)));
    }
  }
}

TEST_CASE("the contract holds in the corners that a sample may miss", "[contract]") {
  check_holds(transformer_of("score: uniform, heads: 2", "layers: 1, norm: pre"));
  check_holds(transformer_of("score: uniform, positions: relative, window: local_p"));
  check_holds(transformer_of("window: sliding, radius: 20"), "window: sliding");
  check_holds(
      transformer_of("positions: rotary", "layers: 1, positions: learned, max_positions: 8"));
  for (const std::string& normalizer : settings_in(normalizers(), "normalizer", Site::source)) {
    check_holds(rnn_of("score: coverage, window: local_m, radius: 1, " + normalizer +
                       (normalizer.ends_with("topk") ? ", k: 2" : "")));
  }
}

/// The default score of a Transformer with heads of width 2.
struct SoundScore : Score {
  explicit SoundScore(const ScoreShape& /*shape*/) {}
  Tensor compare(const Tensor& queries, const Tensor& keys, ScoreContext& /*context*/) override {
    return queries.matmul(keys.transpose(2, 3)) / std::sqrt(2);
  }
};

using Fault = Tensor (*)(const Tensor& scores, const ScoreContext& context);

template <Fault Spoil>
struct SpoiledScore : SoundScore {
  using SoundScore::SoundScore;
  Tensor compare(const Tensor& queries, const Tensor& keys, ScoreContext& context) override {
    return Spoil(SoundScore::compare(queries, keys, context), context);
  }
};

Tensor count_queries_from_zero(const Tensor& scores, const ScoreContext& /*context*/) {
  return scores * (1 + at::arange(scores.size(2)).unsqueeze(1));
}
Tensor read_the_next_query(const Tensor& scores, const ScoreContext& /*context*/) {
  return scores + scores.roll(-1, 2);
}
Tensor scale_by_padded_length(const Tensor& scores, const ScoreContext& /*context*/) {
  return scores * 8 / scores.size(3);
}
Tensor detach_half(const Tensor& scores, const ScoreContext& /*context*/) {
  return scores + scores.detach();
}
Tensor make_no_number(const Tensor& scores, const ScoreContext& /*context*/) {
  return scores.sqrt();
}
Tensor lose_a_key(const Tensor& scores, const ScoreContext& /*context*/) {
  return scores.narrow(3, 1, scores.size(3) - 1);
}

struct DoubledScore : SoundScore {
  using SoundScore::SoundScore;
  Tensor prepare_keys(const Tensor& keys) override { return keys * 2; }
};

struct IdleWeightScore : DoubledScore {
  explicit IdleWeightScore(const ScoreShape& shape) : DoubledScore(shape) {
    add_parameter("idle", {2, 2}, Role::matrix);
  }
};

struct UnregisteredScore : SoundScore {
  using SoundScore::SoundScore;
  Tensor prepare_keys(const Tensor& keys) override { return keys * gains; }
  Tensor gains = at::randn({2});
};

struct BypassedScore : DoubledScore {
  using DoubledScore::DoubledScore;
  std::optional<ops::FusedScore> fused() const override { return ops::FusedScore{3}; }
};

struct IdleKeyScore : DoubledScore {
  static bool read(config::Section attention, const ScoreShape& /*shape*/) {
    return attention.flag("idle", false, "Read, and then forgotten");
  }
  IdleKeyScore(const ScoreShape& shape, bool /*idle*/) : DoubledScore(shape) {}
};

/// Keeps its state by sentence and not by hypothesis, as if beams were never reordered.
struct StaleAttention : Attention {
  static Make<Attention> read(const config::Section& site, const AttentionShape& shape) {
    return attentions().at("standard")(site, shape);
  }
  StaleAttention(const AttentionShape& /*shape*/, const Make<Attention>& make)
      : inner(register_module("inner", make())) {}

  Memory remember(const Packed& rows) override { return inner->remember(rows); }
  Attended attend(const Packed& queries, const Memory& memory, State& state) override {
    const Tensor context = inner->attend(queries, memory, state).context;
    Tensor& last = state.tensor(this, "last", State::Per::source);
    const int64_t group = queries.layout.size() / memory.layout.size();
    const Tensor mixed = last.defined() ? context + last.repeat_interleave(group, 0) : context;
    last = context.slice(0, 0, std::nullopt, group);
    return {mixed};
  }

  std::shared_ptr<Attention> inner;
};

Points failures_of(const std::string& model) {
  [[maybe_unused]] static const bool registered =
      scores().add_type<SpoiledScore<count_queries_from_zero>>("test_positions") &&
      scores().add_type<SpoiledScore<read_the_next_query>>("test_future") &&
      scores().add_type<SpoiledScore<scale_by_padded_length>>("test_padding") &&
      scores().add_type<SpoiledScore<detach_half>>("test_gradient") &&
      scores().add_type<SpoiledScore<make_no_number>>("test_number") &&
      scores().add_type<SpoiledScore<lose_a_key>>("test_shape") &&
      scores().add_type<IdleWeightScore>("test_weight") &&
      scores().add_type<UnregisteredScore>("test_saving") &&
      scores().add_type<BypassedScore>("test_fusing") &&
      scores().add_type<SoundScore>("test_copy") && scores().add_type<IdleKeyScore>("test_key") &&
      attentions().add_type<StaleAttention>("test_beams");
  Points failed;
  for (const Finding& finding : findings_for(model)) {
    if (finding.verdict == Finding::Verdict::fail) failed.insert(finding.point);
  }
  return failed;
}

TEST_CASE("each point of the contract catches a variant that breaks it", "[contract]") {
  const auto at_source = [](const std::string& keys) {
    return failures_of(transformer_of("source: {" + keys + "}"));
  };
  CHECK(at_source("score: test_positions") == Points{"stepping"});
  CHECK(failures_of(rnn_of("type: test_beams")) == Points{"stepping"});
  CHECK(at_source("score: test_future").contains("future"));
  CHECK(at_source("score: test_padding") == Points{"neighbours"});
  CHECK(at_source("score: test_gradient") == Points{"gradients"});
  CHECK(at_source("score: test_weight") == Points{"gradients"});
  CHECK(at_source("score: test_saving") == Points{"saving"});
  CHECK(at_source("score: test_fusing").contains("fused"));
  CHECK(at_source("score: test_copy") == Points{"effect"});
  CHECK(at_source("score: test_copy, normalizer: sparsemax") == Points{"effect"});
  CHECK(at_source("layers: {1: {score: test_copy}}") == Points{"effect"});
  CHECK(at_source("score: test_key").empty());
  CHECK(at_source("score: test_key, idle: true") == Points{"effect"});
  CHECK(at_source("score: test_number").size() == 7);
  CHECK(at_source("score: test_shape").size() == 7);
}

}  // namespace
}  // namespace attnlab::testing::contracts
