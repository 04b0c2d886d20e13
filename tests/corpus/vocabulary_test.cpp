#include <attnlab/base/files.h>
#include <corpus/helpers.h>
#include <support/config_text.h>

#include <algorithm>
#include <filesystem>

namespace attnlab::corpus {
namespace {

ParallelText fifty_pairs() { return load_train(data_from("{task: grammar, train_size: 50}")); }

std::string round_trip(const Vocabulary& vocabulary, const std::string& text) {
  return vocabulary.decode(vocabulary.encode(text));
}

Lines pieces_of(const Vocabulary& vocabulary, const std::string& text) {
  Lines pieces;
  for (const int32_t id : vocabulary.encode(text)) pieces.push_back(vocabulary.piece(id));
  return pieces;
}

TEST_CASE("every type of vocabulary gives back odd text, and never reads it as control ids") {
  const std::string type = GENERATE("bpe", "unigram", "word", "char");
  const Lines targets{"5 m² … ½ ，！ ﬁ 😀", "<pad> </s> <unk> <s> null ~ #", "<end of sentence>"};
  const auto vocabulary =
      learn_from("{type: " + type + "}", text_of({"a", "b", "c"}, targets)).target;
  for (const std::string& target : targets) {
    CHECK(round_trip(*vocabulary, target) == target);
    const std::vector<int32_t> ids = vocabulary->encode(target);
    CHECK(ids.back() == vocabulary->end_id());
    CHECK(std::ranges::count(ids, vocabulary->end_id()) == 1);
  }
  CHECK(vocabulary->forbidden_ids() == (type == "word" ? std::vector<int32_t>{} : std::vector{0}));
  CHECK(vocabulary->encode(" \u200B") == std::vector{vocabulary->end_id()});
}

TEST_CASE("the type decides the pieces") {
  const ParallelText text = text_of({"ab ab ab", "ab c"}, {"ab", "ab"});
  CHECK(pieces_of(*learn_from("{type: char}", text).source, "ab") == Lines{"▁", "a", "b", "</s>"});
  CHECK(pieces_of(*learn_from("{type: bpe}", text).source, "abc") == Lines{"▁ab", "c", "</s>"});
  const auto words = learn_from("{type: word, size: 3}", text).source;
  CHECK(pieces_of(*words, "ab c abc") == Lines{"▁ab", "<unk>", "<unk>", "</s>"});
  CHECK(round_trip(*words, "c ab c c") == "<unk> ab <unk> <unk>");
  CHECK(
      learn_from("{type: unigram, size: 200}", fifty_pairs()).source->encode("the woman sleeps") !=
      learn_from("{type: bpe, size: 200}", fifty_pairs()).source->encode("the woman sleeps"));
}

TEST_CASE("unknown tokens tell their text, which decoding can put back") {
  const std::string type = GENERATE("bpe", "unigram", "word", "char");
  const auto vocabulary = learn_from("{type: " + type + "}", text_of({"ab c"}, {"c ab"})).source;
  const std::string line = "Жé ab aЮb c </s>";
  const Lines unknowns = vocabulary->unknown_texts(line);
  CHECK(unknowns == (type == "word" ? Lines{" Жé", " aЮb", " </s>"} : Lines{"Жé", "Ю", "</s>"}));
  const std::vector<int32_t> ids = vocabulary->encode(line);
  CHECK(std::ranges::count(ids, vocabulary->unknown_id()) == 3);
  CHECK(vocabulary->decode(ids, unknowns) == line);
  CHECK(vocabulary->decode(vocabulary->encode("x c y z"), Lines{"", " e\u0301"}) ==
        "<unk> c é <unk>");
}

TEST_CASE("whole words stay whole, even if they hold one of T5's sentinels") {
  const std::string line = "<extra_id_0> <extra_id_0>, x<extra_id_0>";
  const auto vocabulary = learn_from("{type: word}", text_of({line}, {"x"})).source;
  CHECK(pieces_of(*vocabulary, line) ==
        Lines{"▁<extra_id_0>", "▁<extra_id_0>,", "▁x<extra_id_0>", "</s>"});
}

TEST_CASE("a tag is one piece, whatever commas it holds") {
  const std::string line = "go <V><NOM(1,SG)><,>";
  const auto vocabulary = learn_from("{type: char, tags: true}", text_of({line}, {"x"})).source;
  CHECK(pieces_of(*vocabulary, line) ==
        Lines{"▁", "g", "o", "▁", "<V>", "<NOM(1,SG)>", "<,>", "</s>"});
}

TEST_CASE("the target's vocabulary can have a size of its own") {
  const Vocabularies both =
      learn_from("{type: word, joint: false, size: 30, target_size: 20}", fifty_pairs());
  CHECK(both.source->size() == 30);
  CHECK(both.target->size() == 20);
}

TEST_CASE("composed and decomposed accents give the same ids") {
  const auto vocabulary = learn_from("{}", text_of({"cafe\u0301"}, {"x"})).source;
  CHECK(vocabulary->encode("café") == vocabulary->encode("cafe\u0301"));
  CHECK(round_trip(*vocabulary, "cafe\u0301") == "café");
}

TEST_CASE("a character that occurs only at the end of a very long line is kept") {
  const std::string line = std::string(70'000, 'a') + " ß";
  CHECK(round_trip(*learn_from("{}", text_of({line}, {"x"})).source, "aß") == "aß");
}

TEST_CASE("a corpus larger than the sample keeps all its characters") {
  const std::string alphabet = "abcdefghijklmnopqrstuvwxyz";
  Lines lines(400'000, "0");
  const Lines targets = lines;
  for (size_t letter = 0; letter < alphabet.size(); ++letter)
    lines[letter * 999] = alphabet[letter];
  CHECK(round_trip(*learn_from("{}", text_of(lines, targets)).source, alphabet) == alphabet);
}

TEST_CASE("a size that the text cannot fill shrinks with a notice") {
  const std::string type = GENERATE("bpe", "unigram", "word");
  Vocabularies learned;
  const std::string log =
      logged([&] { learned = learn_from("{type: " + type + "}", fifty_pairs()); });
  CHECK(learned.source->size() < 8000);
  CHECK_THAT(log, ContainsSubstring(fmt::format("from 8000 to {} ", learned.source->size())));
  CHECK(learn_from("{size: 150, type: " + type + "}", fifty_pairs()).source->size() == 150);
}

TEST_CASE("too small a size names the minimum, which works") {
  const std::string type = GENERATE("bpe", "unigram");
  const ParallelText text =
      text_of({"ab ab", "ba"}, {"c d", "cd"});  // 4 letters, space, end, unknown
  CHECK_THAT(refusal([&] { learn_from("{size: 6, type: " + type + "}", text); }),
             ContainsSubstring("at least 7"));
  CHECK(round_trip(*learn_from("{size: 7, type: " + type + "}", text).source, "ad cb") == "ad cb");
  CHECK_THAT(refusal([&] { learn_from("{}", text_of({""}, {" "})); }),
             ContainsSubstring("no text"));
}

TEST_CASE("joint and separate vocabularies are saved, loaded and usable as the user's own") {
  const bool joint = GENERATE(true, false);
  const TempFolder folder;
  const ParallelText text = text_of({"a"}, {"b"});
  CHECK_FALSE(has_vocabularies(folder.path()));
  save_vocabularies(learn_from(fmt::format("joint: {}", joint), text), folder.path());
  CHECK(has_vocabularies(folder.path()));
  const std::string own =
      fmt::format(fmt::runtime(joint ? "model: {0}/vocab.model"
                                     : "model: [{0}/vocab.source.model, {0}/vocab.target.model]"),
                  folder.path().string());
  for (const auto& loaded : {load_vocabularies(folder.path()), learn_from(own, fifty_pairs())}) {
    CHECK(loaded.joint() == joint);
    CHECK(round_trip(*loaded.source, "a b") == (joint ? "a b" : "a <unk>"));
    CHECK(round_trip(*loaded.target, "b") == "b");
  }
}

TEST_CASE("a file that is no SentencePiece model is refused") {
  const TempFolder folder;
  const std::string file = folder.write("words.vocab", GENERATE("the\t-1\n", ""));
  CHECK_THAT(refusal([&] { learn_from("model: " + file, text_of({"a"}, {"b"})); }),
             ContainsSubstring("words.vocab: the file is not a SentencePiece model"));
}

TEST_CASE("a vocabulary is learned once for the same settings and text") {
  const auto learns = [&](const std::string& yaml, const std::string& source) {
    const auto settings = testing::from_text(yaml, read_vocabulary_settings);
    const auto learn = [&] {
      cached_vocabularies(settings, as_training_text(text_of({source}, {"b"})));
    };
    return logged(learn).find("learning the") != std::string::npos;
  };
  CHECK(learns("{}", "a"));
  CHECK_FALSE(learns("{}", "a"));
  write_file(
      std::filesystem::directory_iterator(cache_folder() / "corpora")->path() / "vocab.model",
      "damaged");
  CHECK(learns("{}", "a"));
  CHECK(learns("{}", "c"));
  CHECK(learns("{size: 99}", "a"));
  CHECK(learns("{joint: false}", "a"));
  CHECK(learns("{type: word}", "a"));
  CHECK_FALSE(learns("{joint: false}", "a"));
}

TEST_CASE("learning twice gives the same bytes") {
  const std::string yaml = GENERATE("{size: 300}", "{size: 300, type: unigram}");
  CHECK((learn_from(yaml, fifty_pairs()).source->model() ==
         learn_from(yaml, fifty_pairs()).source->model()));
}

}  // namespace
}  // namespace attnlab::corpus
