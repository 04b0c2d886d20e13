#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

/// The words and paradigms of data/grammar.yaml, which explains each list.
namespace attnlab::tasks::grammar {

enum class Case : uint8_t { nominative, accusative, dative, genitive };

/// German plurals have no gender, so number and gender are one choice.
enum class Agreement : uint8_t { masculine, feminine, neuter, plural };

struct Paradigm {
  std::array<std::array<std::string, 4>, 4> forms;

  const std::string& at(Case role, Agreement agreement) const {
    return forms.at(static_cast<size_t>(role)).at(static_cast<size_t>(agreement));
  }
};

struct Word {
  std::string english;
  std::string german;
};

/// A word with a singular and a plural; for a verb, those of the third person.
struct Numbered {
  Word singular;
  Word plural;

  const Word& in(bool is_plural) const { return is_plural ? plural : singular; }
};

enum class Kind : uint8_t { person, animal, thing, place };

struct Noun {
  Numbered forms;
  Agreement gender;
  std::string genitive;
};

struct Determiner {
  Word stem;
  Paradigm endings;
  Paradigm adjective_endings;
};

/// The objects that a verb takes.
enum class Frame : uint8_t { none, being, thing, dative, transfer };

struct Verb {
  Numbered present;  ///< Its plural is also the infinitive.
  Word participle;
  Frame frame;
  Numbered perfect_auxiliary;
};

struct Preposition {
  Word word;
  Case governs;
  Kind object;
};

struct Lexicon {
  std::map<Kind, std::vector<Noun>> nouns;
  std::vector<Determiner> singular_determiners;
  std::vector<Determiner> plural_determiners;
  std::vector<Numbered> pronouns;
  Paradigm relative_pronouns;
  std::vector<Word> being_adjectives;
  std::vector<Word> thing_adjectives;
  std::vector<Verb> verbs;
  std::vector<Numbered> modals;
  std::vector<Word> adverbs;
  std::vector<Preposition> prepositions;
  std::map<std::string, std::string> contractions;
  std::vector<Word> subordinators;
  std::vector<Word> coordinators;
};

const Lexicon& lexicon();

}  // namespace attnlab::tasks::grammar
