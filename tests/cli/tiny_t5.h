#pragma once

#include <attnlab/base/random.h>
#include <fmt/format.h>
#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>
#include <support/files.h>

#include <algorithm>
#include <array>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <numbers>
#include <string>
#include <vector>

namespace attnlab::testing {

/// A T5 with random weights, as `transformers` saves one, and its equations a number at a time.
class TinyT5 {
 public:
  using Row = std::vector<double>;
  using Rows = std::vector<Row>;

  /// The later kind has GEGLU, and an output layer of its own.
  explicit TinyT5(bool later) : later_(later) {
    const std::unordered_map<std::string, std::string> options{
        {"vocab_size", "40"}, {"hard_vocab_limit", "false"},
        {"pad_id", "0"},      {"eos_id", "1"},
        {"unk_id", "2"},      {"bos_id", "-1"},
        {"minloglevel", "2"}};
    const std::vector<std::string> text{"say it again: a dog sees a cat", "a cat sees it again"};
    REQUIRE(sentencepiece::SentencePieceTrainer::Train(options, text, &spiece_).ok());
    REQUIRE(pieces.LoadFromSerializedProto(spiece_).ok());
    const int rows = pieces.GetPieceSize() + 103;
    config = {{"model_type", "t5"},
              {"vocab_size", rows},
              {"d_model", model_width},
              {"d_ff", t5_inner_width},
              {"d_kv", t5_head_width},
              {"num_heads", all_heads},
              {"num_layers", 3},
              {"num_decoder_layers", 2},
              {"relative_attention_num_buckets", 8},
              {"relative_attention_max_distance", 11}};
    add("shared", rows, model_width);
    if (later) {
      config.update({{"feed_forward_proj", "gated-gelu"}, {"tie_word_embeddings", false}});
      add("lm_head", rows, model_width);
    } else {
      weights["lm_head"] = weights["encoder.embed_tokens"] = weights["shared"];
      add("decoder.block.0.layer.1.EncDecAttention.relative_attention_bias", 8, all_heads);
    }
    add_stack("encoder", 3);
    add_stack("decoder", 2);
  }

  void save(const TempFolder& folder, const std::string& name) const {
    folder.write(name + "/model.safetensors", safetensors(""));
    folder.write(name + "/config.json", config.dump());
    folder.write(name + "/spiece.model", spiece_);
  }

  /// The weights whose names start with `start`. A bfloat16 is the upper half of a float.
  std::string safetensors(const std::string& start, bool as_bfloat16 = false) const {
    nlohmann::json header;
    std::string data;
    for (const auto& [key, matrix] : weights) {
      if (!key.starts_with(start)) continue;
      const size_t first = data.size();
      for (const Row& row : matrix) {
        for (const double value : row) {
          const auto bytes = std::bit_cast<std::array<char, 4>>(static_cast<float>(value));
          data.append(bytes.begin() + (as_bfloat16 ? 2 : 0), bytes.end());
        }
      }
      std::vector<size_t> shape{matrix.size(), matrix[0].size()};
      if (key.ends_with("layer_norm")) shape.erase(shape.begin());
      header[key + ".weight"] = {{"dtype", as_bfloat16 ? "BF16" : "F32"},
                                 {"shape", shape},
                                 {"data_offsets", {first, data.size()}}};
    }
    const std::string text = header.dump();
    const auto length = std::bit_cast<std::array<char, 8>>(uint64_t{text.size()});
    return std::string(length.data(), 8) + text + data;
  }

  /// tokenizer.json, as `transformers` 5 saves it, but with no normalizer.
  nlohmann::json tokenizer() const {
    auto json =
        nlohmann::json::parse(R"({"normalizer": null, "model": {"type": "Unigram", "unk_id": 2},
      "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"},
        {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}]}})");
    nlohmann::json& vocab = json["model"]["vocab"];
    for (int id = 0; id < pieces.GetPieceSize(); ++id) {
      vocab.push_back({pieces.IdToPiece(id), pieces.GetScore(id)});
    }
    for (int number = 99; number >= 0; --number) {
      const std::string text = fmt::format("<extra_id_{}>", number);
      json["added_tokens"].push_back({{"id", vocab.size()}, {"content", text}, {"special", true}});
      vocab.push_back({text, 0.0});
    }
    return json;
  }

  /// With the end token.
  std::vector<int> encode(const std::string& text) const {
    std::vector<int> ids = pieces.EncodeAsIds(text);
    ids.push_back(1);
    return ids;
  }

  /// Of each target token.
  Row log_probabilities(const std::vector<int>& source, const std::vector<int>& target) const {
    std::vector<int> inputs{0};
    inputs.insert(inputs.end(), target.begin(), target.end() - 1);
    const Rows states = stack("decoder", 2, inputs, stack("encoder", 3, source, {}));
    Row logs;
    for (Row logits : times("lm_head", states)) {
      for (double& logit : logits) logit /= later_ ? 1 : std::sqrt(model_width);
      logs.push_back(std::log(softmax(logits)[target[logs.size()]]));
    }
    return logs;
  }

  nlohmann::json config;
  std::map<std::string, Rows> weights;
  sentencepiece::SentencePieceProcessor pieces;

 private:
  static constexpr int model_width = 8, t5_inner_width = 10, all_heads = 3, t5_head_width = 4;

  void add(const std::string& name, int rows, int columns) {
    for (Row& row : weights[name] = Rows(rows, Row(columns))) {
      for (double& value : row) {
        // In steps that a bfloat16 holds.
        value = (std::round((1.6 * random_.uniform() - 0.8) * 128) / 128) + (rows == 1 ? 1 : 0);
      }
    }
  }

  void add_stack(const std::string& side, int layers) {
    for (int layer = 0; layer < layers; ++layer) {
      std::vector<std::string> attentions{"SelfAttention."};
      if (side == "decoder") attentions.emplace_back("EncDecAttention.");
      for (size_t place = 0; place <= attentions.size(); ++place) {
        const std::string name = fmt::format("{}.block.{}.layer.{}.", side, layer, place);
        add(name + "layer_norm", 1, model_width);
        if (place < attentions.size()) {
          for (const char* part : {"q", "k", "v"}) {
            add(name + attentions[place] + part, all_heads * t5_head_width, model_width);
          }
          add(name + attentions[place] + "o", model_width, all_heads * t5_head_width);
          continue;
        }
        add(name + (later_ ? "DenseReluDense.wi_0" : "DenseReluDense.wi"), t5_inner_width,
            model_width);
        if (later_) add(name + "DenseReluDense.wi_1", t5_inner_width, model_width);
        add(name + "DenseReluDense.wo", model_width, t5_inner_width);
      }
    }
    add(side + ".block.0.layer.0.SelfAttention.relative_attention_bias", 8, all_heads);
    add(side + ".final_layer_norm", 1, model_width);
  }

  static double dot(const Row& a, const Row& b, size_t first, size_t count) {
    double sum = 0;
    for (size_t at = first; at < first + count; ++at) sum += a[at] * b[at];
    return sum;
  }

  static Row softmax(Row row) {
    double sum = 0;
    for (double& value : row) sum += value = std::exp(value);
    for (double& value : row) value /= sum;
    return row;
  }

  Rows times(const std::string& name, const Rows& rows) const {
    Rows products;
    for (const Row& row : rows) {
      products.emplace_back();
      for (const Row& own : weights.at(name))
        products.back().push_back(dot(own, row, 0, row.size()));
    }
    return products;
  }

  Rows normed(const std::string& name, Rows rows) const {
    for (Row& row : rows) {
      const double size = std::sqrt((dot(row, row, 0, model_width) / model_width) + 1e-6);
      for (int at = 0; at < model_width; ++at) row[at] *= weights.at(name)[0][at] / size;
    }
    return rows;
  }

  /// For eight buckets and a greatest distance of 11.
  static int bucket(const std::string& side, int query, int key) {
    const int far = std::abs(key - query);
    if (side == "encoder") return (key > query ? 4 : 0) + (far < 2 ? far : (far < 5 ? 2 : 3));
    return far < 4 ? far : std::array{4, 4, 5, 6, 6, 7}[std::min(far - 4, 5)];
  }

  /// `side` is empty for attention over the source.
  Rows attend(const std::string& name, const std::string& side, const Rows& rows,
              const Rows& memory) const {
    const Rows queries = times(name + "q", rows);
    const Rows keys = times(name + "k", memory);
    const Rows values = times(name + "v", memory);
    const std::string table = side + ".block.0.layer.0.SelfAttention.relative_attention_bias";
    Rows sums(rows.size(), Row(size_t{all_heads} * t5_head_width));
    for (int i = 0; i < std::ssize(rows); ++i) {
      for (size_t head = 0; head < all_heads; ++head) {
        Row scores;
        for (int j = 0; j < (side == "decoder" ? i + 1 : std::ssize(memory)); ++j) {
          scores.push_back(dot(queries[i], keys[j], head * t5_head_width, t5_head_width) +
                           (side.empty() ? 0 : weights.at(table)[bucket(side, i, j)][head]));
        }
        scores = softmax(scores);
        for (size_t j = 0; j < scores.size(); ++j) {
          for (size_t at = head * t5_head_width; at < (head + 1) * t5_head_width; ++at) {
            sums[i][at] += scores[j] * values[j][at];
          }
        }
      }
    }
    return times(name + "o", sums);
  }

  Rows feed_forward(const std::string& name, const Rows& rows) const {
    Rows hidden = times(name + (later_ ? "wi_0" : "wi"), rows);
    const Rows gates = later_ ? times(name + "wi_1", rows) : Rows();
    for (size_t i = 0; i < rows.size(); ++i) {
      for (int at = 0; at < t5_inner_width; ++at) {
        const double x = hidden[i][at];
        const double curve =
            std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x));
        hidden[i][at] = later_ ? x / 2 * (1 + curve) * gates[i][at] : std::max(x, 0.0);
      }
    }
    return times(name + "wo", hidden);
  }

  Rows stack(const std::string& side, int layers, const std::vector<int>& tokens,
             const Rows& encoded) const {
    Rows rows;
    for (const int token : tokens) rows.push_back(weights.at("shared")[token]);
    const int last = side == "decoder" ? 2 : 1;
    for (int layer = 0; layer < layers; ++layer) {
      for (int place = 0; place <= last; ++place) {
        const std::string name = fmt::format("{}.block.{}.layer.{}.", side, layer, place);
        const Rows input = normed(name + "layer_norm", rows);
        Rows update;
        if (place == last) {
          update = feed_forward(name + "DenseReluDense.", input);
        } else {
          update = place == 0 ? attend(name + "SelfAttention.", side, input, input)
                              : attend(name + "EncDecAttention.", "", input, encoded);
        }
        for (size_t i = 0; i < rows.size(); ++i) {
          for (int at = 0; at < model_width; ++at) rows[i][at] += update[i][at];
        }
      }
    }
    return normed(side + ".final_layer_norm", rows);
  }

  bool later_;
  std::string spiece_;
  Random random_{1};
};

}  // namespace attnlab::testing
