#include <attnlab/text/headings.h>
#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <string>
#include <vector>

namespace attnlab::text {
namespace {

using Names = std::set<std::string, std::less<>>;

std::string in_small_letters(icu::UnicodeString text) {
  std::string small;
  return text.foldCase().toUTF8String(small);
}

/// Their codes, and their names in English and in themselves.
const Names& language_names() {
  static const Names all = [] {
    Names names;
    for (const char* const* code = icu::Locale::getISOLanguages(); *code != nullptr; ++code) {
      const icu::Locale language(*code);
      icu::UnicodeString name;
      language.getDisplayLanguage(icu::Locale::getEnglish(), name);
      if (name.length() > 3) names.insert(in_small_letters(name));
      // The codes of the other languages include many English words.
      if (std::string_view(*code).size() != 2) continue;
      names.insert({*code, language.getISO3Language(),
                    in_small_letters(language.getDisplayLanguage(language, name))});
    }
    return names;
  }();
  return all;
}

/// "source" and "text" for "sourceText_1".
std::vector<std::string> words_in_name(std::string_view name) {
  std::vector<std::string> words(1);
  unsigned char before = 0;
  for (const unsigned char letter : name) {
    const bool in_word = letter >= 0x80 || std::isalpha(letter) != 0;
    if (!in_word || (std::isupper(letter) != 0 && std::islower(before) != 0)) words.emplace_back();
    if (in_word) words.back() += static_cast<char>(letter);
    before = letter;
  }
  std::erase(words, "");
  for (std::string& word : words) word = in_small_letters(icu::UnicodeString::fromUTF8(word));
  return words;
}

}  // namespace

Heading heading_of(std::string_view name) {
  static const Names sources{"source", "src", "input", "inputs", "original", "原文"};
  static const Names targets{"target",  "tgt",       "trg", "targets",     "output",
                             "outputs", "reference", "ref", "translation", "translated",
                             "译文",    "譯文",      "訳文"};
  static const Names ids{"id", "idx", "index", "uid", "key", "unnamed", "nr"};
  static const Names fillers{"text",    "sentence", "sentences", "sent",  "string",
                             "segment", "word",     "words",     "phrase"};
  static const Names given{"question", "prompt", "instruction", "article",  "document",
                           "complex",  "lemma",  "singular",    "grapheme", "graphemes"};
  static const Names derived{"answer",   "completion", "response",      "summary", "highlights",
                             "label",    "simple",     "form",          "plural",  "phoneme",
                             "phonemes", "phones",     "pronunciation", "ipa"};
  static const Names others{"score",    "column",     "col",        "lang",
                            "language", "hypothesis", "prediction", "predictions"};
  std::vector<std::string> words = words_in_name(name);
  if (words.empty() || words.size() > 3) return Heading::unknown;
  std::erase_if(words, [](const std::string& word) { return fillers.contains(word); });
  if (words.empty() || (words.size() == 1 && others.contains(words.front()))) return Heading::other;
  if (words.size() == 1 && ids.contains(words.front())) return Heading::id;
  if (words.size() == 1 && given.contains(words.front())) return Heading::given;
  if (words.size() == 1 && derived.contains(words.front())) return Heading::derived;

  const bool spaced = name.find(' ') != std::string_view::npos;
  // Among other words, "it" and "he" are not Italian and Hebrew.
  const auto is_language = [&](const std::string& word) {
    return (!spaced || word.size() > 3 || name.ends_with(')')) && language_names().contains(word);
  };
  if (is_language(words.front())) {
    const bool variety = name.ends_with(')') || (!spaced && words.back().size() <= 4);
    if (words.size() == 1 || variety || words.back() == "translation") return Heading::language;
  }
  if (!spaced && words.back() == "id") return Heading::id;
  std::erase_if(words, is_language);
  if (words.size() != 1) return Heading::unknown;
  if (sources.contains(words.front())) return Heading::source;
  return targets.contains(words.front()) ? Heading::target : Heading::unknown;
}

bool mentions_heading(std::string_view name) {
  return std::ranges::any_of(words_in_name(name), [](const std::string& word) {
    return word.size() > 3 && heading_of(word) != Heading::unknown;
  });
}

}  // namespace attnlab::text
