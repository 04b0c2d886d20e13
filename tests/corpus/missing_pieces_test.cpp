#include <attnlab/corpus/missing_pieces.h>
#include <attnlab/corpus/model_bytes.h>
#include <corpus/helpers.h>

namespace attnlab::corpus::missing {
namespace {

Vocabularies completed_for(const Vocabularies& vocabularies, const Lines& sources,
                           const Lines& targets) {
  return add_missing_pieces(vocabularies, as_training_text(text_of(sources, targets)));
}

std::string spelled(const Vocabulary& vocabulary, const std::string& text) {
  return vocabulary.decode(vocabulary.encode(text));
}

TEST_CASE("every type of vocabulary gets the pieces that new text needs, and keeps its ids") {
  const std::string type = GENERATE("bpe", "unigram", "word", "char");
  const std::string options = GENERATE(", joint: true", ", joint: false",
                                       ", joint: false, target_type: char, decompose: true");
  CAPTURE(type, options);
  const Lines sources{"cat dog", "dog bird cat"};
  const Lines targets{"kat hond", "hond vogel kat"};
  const Vocabularies old = learn_from("{type: " + type + options + "}", text_of(sources, targets));
  Vocabularies now;
  const std::string log = logged([&] { now = completed_for(old, {"cat {x}"}, {"kat пёс"}); });
  CHECK_THAT(log, ContainsSubstring("new piece") && ContainsSubstring("п"));
  CHECK(now.joint() == old.joint());
  CHECK(spelled(*now.source, "cat {x}") == "cat {x}");
  CHECK(spelled(*now.target, "kat пёс") == "kat пёс");
  CHECK(now.source->unknown_texts("пёс").empty() == old.joint());
  CHECK(now.source->encode(sources[1]) == old.source->encode(sources[1]));
  CHECK(now.target->encode(targets[1]) == old.target->encode(targets[1]));
  CHECK(now.target->forbidden_ids() == old.target->forbidden_ids());

  const Vocabularies same = completed_for(old, sources, targets);
  CHECK((same.source->model() == old.source->model()));
  CHECK((same.target->model() == old.target->model()));
}

TEST_CASE("a vocabulary of words gets as many as keep the share of text that it covered") {
  // "a" and "b" are 8 of the 10 words.
  const ParallelText first = text_of({"a a a b x"}, {"a a b b y"});
  const Vocabularies old = learn_from("{type: word, size: 4}", first);
  CHECK(completed_for(old, first.sources, first.targets()).source->size() == 4);
  const auto now = completed_for(old, {"c c c d p"}, {"c a d d q"}).source;
  CHECK(spelled(*now, "a c d p q") == "a c d <unk> <unk>");
}

TEST_CASE("a vocabulary is refused where it loses over 1% of the targets' characters") {
  const auto vocabulary = learn_from("{}", text_of({"a"}, {"b"})).target;
  const auto check = [&](int known) {
    const ParallelText text = text_of({"ж"}, {std::string(known, 'b') + "é"});
    require_spellable_targets(*vocabulary, as_training_text(text), {"c.yaml", 3});
  };
  CHECK_NOTHROW(check(100));
  CHECK_THAT(refusal([&] { check(49); }),
             ContainsSubstring("c.yaml:3: the vocabulary cannot spell 2%") &&
                 ContainsSubstring("\"é\"") && ContainsSubstring("vocab.missing_pieces"));
}

/// The pieces of `line` under a model of single letters, with `token` for each of `texts`.
std::string cut_with(AddedToken token, const std::string& line,
                     const Lines& texts = {"<x>", "<x>y"}) {
  std::string model = piece_bytes("<unk>", PieceType::unknown) +
                      piece_bytes("</s>", PieceType::control) +
                      unigram_bytes({.end_piece = "</s>", .normalizer = ""});
  for (const char* piece : {"▁", "▁a", "a", ","})
    model += piece_bytes(piece, PieceType::normal, -1);
  token.id = 6;
  for (const std::string& text : texts) {
    token.text = text;
    model += piece_bytes(std::to_string(token.id), PieceType::unused) + added_token_bytes(token);
    ++token.id;
  }
  const Vocabulary vocabulary(model, "model");
  CHECK(vocabulary.forbidden_ids().empty());
  const std::vector<int32_t> ids = vocabulary.encode(line);
  std::string pieces;
  for (const int32_t id : ids) pieces += vocabulary.piece(id) + " ";
  return pieces + "= " + vocabulary.decode(ids);
}

TEST_CASE("an added token is found anywhere, with the spaces that its flags say") {
  CHECK(cut_with({}, "<x> a<x>y, <x> <x>a") ==
        "▁<x> ▁a ▁<x>y ▁ , ▁<x> ▁<x> ▁a </s> = <x> a <x>y , <x> <x> a");
  CHECK(cut_with({.strips_left = false}, "a <x> <x>a") == "▁a ▁ <x> ▁ <x> ▁a </s> = a <x> <x> a");
  CHECK(cut_with({.strips_left = false, .ends_word = false}, "a<x>a <x> a") ==
        "▁a <x> a ▁ <x> ▁a </s> = a<x>a <x> a");
  CHECK(cut_with({.strips_right = true, .ends_word = false}, "<x> a") == "▁<x> a </s> = <x>a");
  CHECK(cut_with({.single_word = true}, "a<x> ,<x>") == "▁a <unk> ▁ , ▁<x> </s> = a ⁇ , <x>");
}

TEST_CASE("an added token may start only words, or be invisible") {
  CHECK(cut_with({.normalized = true}, "a a, aa,", {"▁a,"}) == "▁a ▁a, ▁a a , </s> = a a, aa,");
  CHECK(cut_with({.strips_left = false, .ends_word = false}, "a\u200ca a", {"\u200c", "\n"}) ==
        "▁a \u200c a ▁a </s> = a\u200ca a");
}

}  // namespace
}  // namespace attnlab::corpus::missing
