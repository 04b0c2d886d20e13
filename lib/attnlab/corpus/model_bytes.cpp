#include <attnlab/base/replaced.h>
#include <attnlab/corpus/model_bytes.h>

#include <array>
#include <bit>

namespace attnlab::corpus {
namespace {

/// The fields' numbers, from sentencepiece_model.proto. It leaves those from 200 on to others.
namespace field {
constexpr uint64_t piece = 1, trainer = 2, normalizer = 3, added_token = 200;  // Of a model.
constexpr uint64_t text = 1, score = 2, type = 3;                              // Of a piece.
constexpr uint64_t model_type = 3, byte_fallback = 35, end_piece = 47;         // Of a trainer.
constexpr uint64_t character_map = 2, adds_first_space = 3;                    // Of a normalizer.
constexpr uint64_t token_id = 2, first_flag = 3;  // Of an added token, after its text.
}  // namespace field

constexpr uint64_t word_model_type = 3;

/// Stored runs depend on this order.
constexpr std::array token_flags{&AddedToken::strips_left, &AddedToken::strips_right,
                                 &AddedToken::ends_word, &AddedToken::single_word,
                                 &AddedToken::normalized};

enum class Wire : uint8_t { varint = 0, sized = 2, four_bytes = 5 };

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80U; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (unsigned shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80U) break;
  }
  return value;
}

std::string field_head(uint64_t number, Wire wire) {
  return varint((number << 3U) | static_cast<uint64_t>(wire));
}

std::string number_field(uint64_t number, uint64_t value) {
  return field_head(number, Wire::varint) + varint(value);
}

std::string bytes_field(uint64_t number, std::string_view bytes) {
  return field_head(number, Wire::sized) + varint(bytes.size()) + std::string(bytes);
}

struct WireField {
  uint64_t number = 0;
  uint64_t value = 0;
  std::string_view bytes = {};
};

std::vector<WireField> wire_fields(std::string_view message) {
  std::vector<WireField> fields;
  while (!message.empty()) {
    const uint64_t head = take_varint(message);
    WireField& found = fields.emplace_back(WireField{head >> 3U});
    const auto wire = static_cast<Wire>(head & 7U);
    if (wire == Wire::varint) {
      found.value = take_varint(message);
      continue;
    }
    const size_t fixed_size = wire == Wire::four_bytes ? 4 : 8;
    const size_t size = wire == Wire::sized ? take_varint(message) : fixed_size;
    found.bytes = message.substr(0, size);
    message.remove_prefix(found.bytes.size());
  }
  return fields;
}

AddedToken read_added_token(std::string_view message) {
  AddedToken token;
  for (const auto& [number, value, bytes] : wire_fields(message)) {
    if (number == field::text) token.text = bytes;
    if (number == field::token_id) token.id = static_cast<int32_t>(value);
    if (number >= field::first_flag && number < field::first_flag + token_flags.size()) {
      token.*token_flags.at(number - field::first_flag) = value != 0;
    }
  }
  return token;
}

}  // namespace

std::string piece_bytes(std::string_view text, PieceType type, float score) {
  const auto score_bytes = std::bit_cast<std::array<char, sizeof score>>(score);
  return bytes_field(field::piece, bytes_field(field::text, text) +
                                       field_head(field::score, Wire::four_bytes) +
                                       std::string(score_bytes.data(), score_bytes.size()) +
                                       number_field(field::type, static_cast<uint64_t>(type)));
}

std::string added_token_bytes(const AddedToken& token) {
  std::string bytes =
      bytes_field(field::text, token.text) + number_field(field::token_id, token.id);
  uint64_t number = field::first_flag;
  for (const auto flag : token_flags) bytes += number_field(number++, token.*flag ? 1 : 0);
  return bytes_field(field::added_token, bytes);
}

std::string unigram_bytes(const UnigramOptions& options) {
  return bytes_field(field::trainer,
                     number_field(field::byte_fallback, options.byte_fallback ? 1 : 0) +
                         bytes_field(field::end_piece, options.end_piece)) +
         bytes_field(field::normalizer, bytes_field(field::character_map, options.normalizer));
}

std::string within_word_bytes() {
  return bytes_field(field::normalizer, number_field(field::adds_first_space, 0));
}

ModelTraits read_traits(std::string_view model) {
  ModelTraits traits;
  for (const WireField& part : wire_fields(model)) {
    if (part.number == field::added_token) {
      traits.added_tokens.push_back(read_added_token(part.bytes));
    }
    if (part.number != field::trainer) continue;
    for (const WireField& option : wire_fields(part.bytes)) {
      if (option.number == field::model_type) traits.whole_words = option.value == word_model_type;
    }
  }
  return traits;
}

std::string with_word_marks(std::string_view text) { return replaced(text, " ", "▁"); }

std::string with_spaces(std::string_view piece) { return replaced(piece, "▁", " "); }

}  // namespace attnlab::corpus
