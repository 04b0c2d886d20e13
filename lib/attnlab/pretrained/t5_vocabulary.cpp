#include <attnlab/base/utf8.h>
#include <attnlab/corpus/model_bytes.h>
#include <attnlab/corpus/vocabulary.h>
#include <attnlab/pretrained/t5_vocabulary.h>
#include <fmt/format.h>

#include <limits>
#include <map>
#include <regex>
#include <set>
#include <utility>

namespace attnlab {
namespace {

using corpus::AddedToken;
using corpus::PieceType;

/// A tokenizer's pieces, and how it treats the spaces around any added token.
struct T5Pieces {
  std::string file;
  std::string model = {};
  bool drops_spaces = false;      ///< Before each added token,
  bool drops_last_space = false;  ///< or only before those that are cut out before normalising.
  bool starts_words = true;       ///< As `AddedToken::ends_word`.
  bool makes_spaces = false;      ///< Its normaliser makes a space of a line break and the like,
  bool joins_spaces = false;      ///< and one space of several.
};

/// Runs `read`, and names `file` if a field of its JSON is missing or has another type.
template <typename Read>
auto reading_json(const Location& file, const Read& read) {
  try {
    return read();
  } catch (const nlohmann::json::exception& fault) {
    throw InputError(file, fmt::format("damaged, or not a tokenizer's JSON: {}", fault.what()));
  }
}

std::string from_base64(std::string_view text) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  uint32_t bits = 0;
  unsigned count = 0;
  for (const char digit : text.substr(0, text.find('='))) {
    bits = (bits << 6U) | (digits.find(digit) & 0x3FU);
    count += 6;
    if (count >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

/// The steps of a normalizer or a pre-tokenizer, which may be a sequence of them under `list`.
std::vector<nlohmann::json> steps_of(const nlohmann::json& part, const char* list) {
  if (part.is_null()) return {};
  return part.at("type") == "Sequence" ? part.at(list).get<std::vector<nlohmann::json>>()
                                       : std::vector<nlohmann::json>(1, part);
}

/// tokenizer.json, as Hugging Face's `tokenizers` runs it.
class TokenizerFile {
 public:
  TokenizerFile(const nlohmann::json& json, Location where) : where_(std::move(where)) {
    const nlohmann::json& model = json.at("model");
    // The first files name no type.
    const std::string type = model.value("type", "Unigram");
    if (type != "Unigram") refuse(fmt::format("its model is {}, not Unigram", type));
    for (const auto& step : steps_of(json.value("normalizer", nlohmann::json()), "normalizers")) {
      read_normalizer(step);
    }
    read_spacing(steps_of(json.value("pre_tokenizer", nlohmann::json()), "pretokenizers"));
    options_.byte_fallback = model.value("byte_fallback", false);
  }

  T5Pieces pieces(const nlohmann::json& model, int64_t end) {
    static const std::regex byte_piece("<0x[0-9A-F]{2}>");
    const int64_t unknown = model.at("unk_id");
    int64_t id = 0;
    for (const nlohmann::json& entry : model.at("vocab")) {
      const std::string text = entry.at(0);
      PieceType type = PieceType::normal;
      if (options_.byte_fallback && std::regex_match(text, byte_piece)) type = PieceType::byte;
      if (id == end || text == "<pad>" || text == "</s>") type = PieceType::control;
      if (id == unknown) type = PieceType::unknown;
      if (text == "</s>" || (id == end && options_.end_piece.empty())) options_.end_piece = text;
      pieces_.model += corpus::piece_bytes(text, type, entry.at(1));
      ++id;
    }
    pieces_.model += corpus::unigram_bytes(options_);
    return std::move(pieces_);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(where_, cause +
                                 ", which a SentencePiece model cannot hold; if spiece.model "
                                 "cuts text alike, import a folder with that file alone");
  }

  /// attnlab itself composes a line, trims it, and makes each run of spaces one.
  void read_normalizer(const nlohmann::json& step) {
    const std::string type = step.at("type");
    if (type == "Precompiled") {
      const nlohmann::json& map = step.at("precompiled_charsmap");
      if (!map.is_null()) options_.normalizer = from_base64(map.get<std::string>());
      pieces_.makes_spaces = !options_.normalizer.empty();
    } else if (type == "Strip") {
      pieces_.drops_last_space = step.at("strip_right");
    } else if (type == "Replace") {
      pieces_.joins_spaces = step.at("pattern").value("Regex", "") == " {2,}" &&
                             (step.at("content") == " " || step.at("content") == "▁");
      if (!pieces_.joins_spaces)
        refuse(fmt::format("its normalizer replaces {}", step.at("pattern").dump()));
    } else if (type != "NFC") {
      refuse(fmt::format("its normalizer has the step {}", type));
    }
  }

  void read_spacing(const std::vector<nlohmann::json>& steps) {
    std::string scheme;
    for (const nlohmann::json& step : steps) {
      const std::string type = step.at("type");
      if (type == "WhitespaceSplit") {
        pieces_.drops_spaces = true;
      } else if (type == "Metaspace" && step.at("replacement") == "▁") {
        scheme = step.value("add_prefix_space", true) ? step.value("prepend_scheme", "always") : "";
      } else {
        refuse(fmt::format("its pre_tokenizer has the step {}", type));
      }
    }
    pieces_.starts_words = scheme == "always";
    if (!pieces_.starts_words && (scheme != "first" || pieces_.drops_spaces)) {
      refuse("its pre_tokenizer does not start every word with \"▁\"");
    }
  }

  Location where_;
  corpus::UnigramOptions options_;
  T5Pieces pieces_{"tokenizer.json"};
};

/// The added tokens by their ids. Of the files that list one, the first counts.
class T5AddedTokens {
 public:
  explicit T5AddedTokens(const T5Pieces& pieces) : pieces_(&pieces) {}

  /// `fields` are those of `tokenizers`' AddedToken.
  void add(int64_t id, const nlohmann::json& fields, const Location& where) {
    const std::string text = fields.at("content");
    const bool normalized = fields.value("normalized", !fields.value("special", false));
    if (id < 0 || id > std::numeric_limits<int32_t>::max() || text.empty()) {
      throw InputError(where, fmt::format("the added token {:?} has the id {}", text, id));
    }
    if (tokens_.contains(id) || !texts_.insert(text).second) return;
    tokens_[id] = {.id = static_cast<int32_t>(id),
                   .text = text,
                   .strips_left = fields.value("lstrip", false) || pieces_->drops_spaces ||
                                  (pieces_->drops_last_space && !normalized),
                   .strips_right = fields.value("rstrip", false),
                   .ends_word = pieces_->starts_words,
                   .single_word = fields.value("single_word", false),
                   .normalized = normalized};
  }

  /// A map from each id to its fields, or from each text to its id.
  void add_all(const nlohmann::json& map, const Location& where) {
    for (const auto& [key, value] : map.items()) {
      if (value.is_object()) {
        add(nlohmann::json::parse(key), value, where);
      } else {
        add(value, {{"content", key}, {"special", key.starts_with("<extra_id_")}}, where);
      }
    }
  }

  const std::map<int64_t, AddedToken>& by_id() const { return tokens_; }

 private:
  const T5Pieces* pieces_;
  std::map<int64_t, AddedToken> tokens_;
  std::set<std::string> texts_;
};

/// `tokenizers` normalises such a token's text too, and then finds it between any two words.
bool matches_every_space(const AddedToken& token, const T5Pieces& pieces,
                         const corpus::Vocabulary& own) {
  return token.normalized && pieces.makes_spaces &&
         (pieces.joins_spaces || decode_utf8(token.text).size() == 1) &&
         own.encode("a" + token.text + "a") == own.encode("a a");
}

}  // namespace

std::string read_t5_vocabulary(const ModelFiles& files, T5Tokens tokens) {
  const nlohmann::json tokenizer = files.json("tokenizer.json");
  const Location in_tokenizer = files.where("tokenizer.json");
  nlohmann::json settings = files.json("tokenizer_config.json");
  const Location in_settings = files.where("tokenizer_config.json");

  const T5Pieces pieces = reading_json(in_tokenizer, [&]() -> T5Pieces {
    if (!tokenizer.is_null()) {
      return TokenizerFile(tokenizer, in_tokenizer).pieces(tokenizer.at("model"), tokens.end);
    }
    return {.file = "spiece.model",
            .model = files.pieces("spiece.model"),
            .drops_spaces = true,
            .starts_words = settings["legacy"] != false};
  });
  if (pieces.model.empty()) throw files.lacks("spiece.model or tokenizer.json");
  const corpus::Vocabulary own(pieces.model, files.where(pieces.file).file);
  const auto require = [&](bool holds, const std::string& cause) {
    if (!holds) throw InputError(files.where("config.json"), cause);
  };
  require(own.size() <= tokens.rows, fmt::format("vocab_size is {}, but {} has {} pieces",
                                                 tokens.rows, pieces.file, own.size()));
  require(tokens.end == own.end_id(), fmt::format("eos_token_id is {}, but that of {} is {}",
                                                  tokens.end, pieces.file, own.end_id()));

  T5AddedTokens added(pieces);
  reading_json(in_tokenizer, [&] {
    if (!tokenizer.contains("added_tokens")) return;
    for (const auto& token : tokenizer.at("added_tokens"))
      added.add(token.at("id"), token, in_tokenizer);
  });
  reading_json(in_settings, [&] { added.add_all(settings["added_tokens_decoder"], in_settings); });
  const Location in_list = files.where("added_tokens.json");
  reading_json(in_list, [&] { added.add_all(files.json("added_tokens.json"), in_list); });
  // Unless they are listed, the sentinels follow the pieces of spiece.model, numbered downwards.
  const nlohmann::json& extra_ids = settings["extra_ids"];
  const int64_t sentinels = extra_ids.is_number_unsigned() ? extra_ids.get<int>() : 100;
  if (tokenizer.is_null() && sentinels <= tokens.rows - own.size()) {
    for (int64_t number = 0; number < sentinels; ++number) {
      added.add(own.size() + sentinels - 1 - number,
                {{"content", fmt::format("<extra_id_{}>", number)}, {"special", true}},
                in_settings);
    }
  }

  // The softmax covers every row, so each gets a piece. Search never writes a spare one.
  std::string model = pieces.model;
  for (int64_t id = own.size(); id < tokens.rows; ++id) {
    const bool is_added = added.by_id().contains(id);
    model += corpus::piece_bytes(fmt::format("<{} {}>", is_added ? "added" : "spare", id),
                                 is_added ? PieceType::unused : PieceType::control);
  }
  for (const auto& [id, token] : added.by_id()) {
    require(id < tokens.rows,
            fmt::format("vocab_size is {}, but the added token {:?} has the id {}; resize the "
                        "embedding, or remove the token",
                        tokens.rows, token.text, id));
    if (matches_every_space(token, pieces, own)) {
      throw InputError(in_tokenizer,
                       fmt::format("the added token {:?} is normalised to a space, so transformers "
                                   "puts it between all words, and attnlab cannot; if the model "
                                   "does not depend on that, set its \"normalized\" to false",
                                   token.text));
    }
    model += corpus::added_token_bytes(token);
  }
  return model;
}

}  // namespace attnlab
