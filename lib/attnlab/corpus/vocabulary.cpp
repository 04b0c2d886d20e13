#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/base/utf8.h>
#include <attnlab/corpus/vocabulary.h>
#include <attnlab/text/unicode.h>
#include <sentencepiece_processor.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace attnlab::corpus {
namespace {

namespace fs = std::filesystem;

constexpr const char* joint_file = "vocab.model";
constexpr const char* source_file = "vocab.source.model";
constexpr const char* target_file = "vocab.target.model";

void check(const sentencepiece::util::Status& status) {
  if (!status.ok()) throw std::runtime_error("SentencePiece: " + status.ToString());
}

std::string with_spaces(std::string piece) {
  constexpr std::string_view mark = "▁";
  for (size_t at = 0; (at = piece.find(mark, at)) != std::string::npos;) {
    piece.replace(at, mark.size(), " ");
  }
  return piece;
}

}  // namespace

Vocabulary::Vocabulary(std::string model, const std::string& name)
    : model_(std::move(model)),
      processor_(std::make_unique<sentencepiece::SentencePieceProcessor>()) {
  if (!processor_->LoadFromSerializedProto(model_).ok()) {
    throw InputError({name}, "the file is not a SentencePiece model, or is damaged");
  }
  if (end_id() < 0) {
    throw InputError({name}, "the SentencePiece model has no end token; train it with an eos_id");
  }
  decomposes_ = processor_->IsControl(processor_->PieceToId(decomposed_mark));
  whole_words_ = cannot_spell_new_words();
  // An imported T5, known by its sentinels, was trained to write the unknown token.
  const bool writes_unknown =
      whole_words_ || !processor_->IsUnknown(processor_->PieceToId("▁<extra_id_0>"));
  for (int32_t id = 0; id < size(); ++id) {
    const bool silent = processor_->IsControl(id) || processor_->IsUnused(id);
    if ((silent && id != end_id()) || (processor_->IsUnknown(id) && !writes_unknown)) {
      forbidden_ids_.push_back(id);
    }
  }
}

Vocabulary::~Vocabulary() = default;

// The processor does not tell its model's type, so it is given a long word made of its last piece.
bool Vocabulary::cannot_spell_new_words() const {
  const std::string known = decode(std::vector{static_cast<int32_t>(size() - 1)});
  std::string word;
  for (int copy = 0; copy < 64; ++copy) word += known;
  Encoded encoded;
  append_pieces(word, encoded);
  return encoded.ids == std::vector{unknown_id()};
}

int64_t Vocabulary::size() const { return processor_->GetPieceSize(); }

int32_t Vocabulary::end_id() const { return processor_->eos_id(); }

int32_t Vocabulary::unknown_id() const { return processor_->unk_id(); }

void Vocabulary::append_pieces(std::string_view text, Encoded& encoded) const {
  sentencepiece::ImmutableSentencePieceText found;
  check(processor_->Encode(text, found.mutable_proto()));
  for (const auto& piece : found.pieces()) {
    const auto id = static_cast<int32_t>(piece.id());
    encoded.ids.push_back(processor_->IsControl(id) ? unknown_id() : id);
    if (encoded.ids.back() == unknown_id()) encoded.unknowns.push_back(with_spaces(piece.piece()));
  }
}

Vocabulary::Encoded Vocabulary::cut(std::string_view text, int64_t enough) const {
  std::string normal = text::is_blank(text) ? "" : text::normalize(text);
  if (decomposes_) normal = text::decomposed(normal);
  Encoded encoded;
  // Words go one at a time, since SentencePiece makes a run of unknown pieces into one token. It
  // also takes a hundred times its input's memory, so other text goes in blocks.
  constexpr size_t block_bytes = size_t{1} << 16U;
  for (std::string_view rest = normal; !rest.empty() && std::ssize(encoded.ids) <= enough;) {
    size_t size = rest.size();
    if (whole_words_ || size > block_bytes) {
      size = std::min(rest.find(' ', whole_words_ ? 0 : block_bytes), size);
    }
    if (!whole_words_ && size > 2 * block_bytes)
      size = valid_utf8_length(rest.substr(0, block_bytes));
    append_pieces(rest.substr(0, size), encoded);
    rest.remove_prefix(size);
    if (rest.starts_with(' ')) rest.remove_prefix(1);
  }
  encoded.ids.push_back(end_id());
  return encoded;
}

std::vector<int32_t> Vocabulary::encode(std::string_view text, int64_t enough) const {
  return cut(text, enough).ids;
}

std::vector<std::string> Vocabulary::unknown_texts(std::string_view text) const {
  return cut(text, std::numeric_limits<int64_t>::max()).unknowns;
}

std::string Vocabulary::decode(std::span<const int32_t> ids,
                               std::span<const std::string> unknowns) const {
  sentencepiece::ImmutableSentencePieceText found;
  check(processor_->Decode(std::vector<int>(ids.begin(), ids.end()), found.mutable_proto()));
  if (unknowns.empty()) {
    return decomposes_ ? text::normalize(found.text()) : text::tidy_spaces(found.text());
  }
  std::string text;
  for (const auto& piece : found.pieces()) {
    const bool is_next = std::cmp_equal(piece.id(), unknown_id()) && !unknowns.empty();
    text += is_next && !unknowns.front().empty() ? unknowns.front() : piece.surface();
    if (is_next) unknowns = unknowns.subspan(1);
  }
  return text::normalize(text);
}

const std::string& Vocabulary::piece(int32_t id) const {
  static const std::string end = "</s>";
  static const std::string unknown = "<unk>";
  if (id < 0 || id >= size()) throw std::out_of_range("no piece has the id " + std::to_string(id));
  if (id == end_id()) return end;
  return processor_->IsUnknown(id) ? unknown : processor_->IdToPiece(id);
}

std::shared_ptr<const Vocabulary> read_vocabulary(const fs::path& file) {
  return std::make_shared<const Vocabulary>(read_file(file), file.string());
}

Vocabularies Vocabularies::with_prefix(std::string_view text) const {
  std::vector<int32_t> ids = source->encode(text);
  ids.pop_back();
  return {source, target, std::move(ids)};
}

std::vector<int32_t> Vocabularies::prefixed(std::vector<int32_t> ids) const {
  if (ids.size() > 1) ids.insert(ids.begin(), prefix.begin(), prefix.end());
  return ids;
}

std::vector<int32_t> Vocabularies::encode_source(std::string_view text, int64_t enough) const {
  return prefixed(source->encode(text, enough));
}

void save_vocabularies(const Vocabularies& vocabularies, const fs::path& folder) {
  if (vocabularies.joint()) {
    write_file(folder / joint_file, vocabularies.source->model());
    return;
  }
  write_file(folder / source_file, vocabularies.source->model());
  write_file(folder / target_file, vocabularies.target->model());
  fs::remove(folder / joint_file);  // It would be loaded in their place.
}

Vocabularies load_vocabularies(const fs::path& folder) {
  if (fs::exists(folder / source_file) && !fs::exists(folder / joint_file)) {
    return {read_vocabulary(folder / source_file), read_vocabulary(folder / target_file)};
  }
  const auto joint = read_vocabulary(folder / joint_file);
  return {joint, joint};
}

bool has_vocabularies(const fs::path& folder) {
  return fs::exists(folder / joint_file) ||
         (fs::exists(folder / source_file) && fs::exists(folder / target_file));
}

}  // namespace attnlab::corpus
