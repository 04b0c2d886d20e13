#include <attnlab/tasks/grammar.h>
#include <attnlab/tasks/lexicon.h>

#include <cctype>
#include <initializer_list>
#include <string_view>

namespace attnlab::tasks {
namespace grammar {
namespace {

/// Words in both languages, each side in its own order.
using Phrase = Word;

/// Joins with spaces, skipping empty parts. A comma clings to the word before it and never doubles.
std::string join(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (std::string_view part : parts) {
    if (part.starts_with(',') && text.ends_with(',')) part.remove_prefix(1);
    if (part.empty()) continue;
    if (!text.empty() && part.front() != ',' && part.front() != ' ') text += ' ';
    text += part;
  }
  return text;
}

Phrase operator+(const Phrase& left, const Phrase& right) {
  return {join({left.english, right.english}), join({left.german, right.german})};
}

std::string as_sentence(std::string text) {
  text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  if (text.ends_with(',')) text.pop_back();
  return text + '.';
}

std::string decline(const Noun& noun, Case role, bool plural) {
  const std::string& form = noun.forms.in(plural).german;
  if (plural) {
    return role == Case::dative && !form.ends_with('n') && !form.ends_with('s') ? form + 'n' : form;
  }
  // A weak masculine noun (der Junge, des Jungen) has that ending in every case but the nominative.
  const bool weak = noun.gender == Agreement::masculine && noun.genitive.ends_with('n');
  return role == Case::genitive || (weak && role != Case::nominative) ? noun.genitive : form;
}

/// Where German puts the finite verb.
enum class Order : uint8_t {
  subject_first,  ///< Der Mann hat den Hund gesehen.
  inverted,       ///< (Heute) hat der Mann den Hund gesehen.
  verb_final,     ///< (weil) der Mann den Hund gesehen hat.
};

struct Clause {
  Phrase subject;
  Phrase finite;
  Phrase nonfinite;
  Phrase middle;  ///< Objects and adverbials.

  Phrase in(Order order) const {
    std::string english =
        join({subject.english, finite.english, nonfinite.english, middle.english});
    if (order == Order::verb_final) {
      return {english, join({subject.german, middle.german, nonfinite.german, finite.german})};
    }
    const Phrase start = order == Order::inverted ? finite + subject : subject + finite;
    return {english, join({start.german, middle.german, nonfinite.german})};
  }
};

/// Draws one sentence. Each optional part is paid for from a budget of English words.
class Writer {
 public:
  Writer(int64_t max_words, Random& random) : spare_(max_words - clause_words), random_(random) {}

  int64_t spare() const { return spare_; }

  Phrase sentence() {
    Phrase text = complex_clause();
    while (afford(1 + clause_words, 1)) {
      text = text + comma_ + pick(words_.coordinators);
      text = text + complex_clause();
    }
    return text;
  }

 private:
  static constexpr int64_t phrase_words = 2;  // A determiner and a noun.
  static constexpr int64_t clause_words = phrase_words + 1;

  /// Whether a noun phrase may hold a further phrase or clause. Nesting those would let one English
  /// sentence have two readings, and so two translations.
  enum class Depth : uint8_t { outer, inner };

  struct NounPhrase {
    Phrase text;
    Agreement agreement;
  };

  bool chance(double probability) { return random_.uniform() < probability; }

  bool afford(int64_t words, double probability) {
    if (words > spare_ || !chance(probability)) return false;
    spare_ -= words;
    return true;
  }

  /// Zipf-Mandelbrot: the item of rank r, from 0, has the weight 1 / (r + offset).
  template <typename Item>
  const Item& pick(const std::vector<Item>& items, uint64_t offset = 3) {
    while (true) {
      const uint64_t rank = random_.below(items.size());
      if (random_.below(rank + offset) < offset) return items[rank];
    }
  }

  Kind being() { return chance(0.7) ? Kind::person : Kind::animal; }

  /// A main clause, perhaps with a subordinate clause before or after it.
  Phrase complex_clause() {
    if (!afford(1 + clause_words, 0.6)) return main_clause();
    const Word& conjunction = pick(words_.subordinators);
    const Phrase subordinate = conjunction + clause().in(Order::verb_final);
    if (chance(0.3)) return subordinate + comma_ + clause().in(Order::inverted);
    return main_clause() + Phrase{"", ","} + subordinate;
  }

  Phrase main_clause() {
    if (!afford(1, 0.2)) return clause().in(Order::subject_first);
    const Word& adverb = pick(words_.adverbs);
    return adverb + clause().in(Order::inverted);
  }

  static int64_t object_words(Frame frame) {
    if (frame == Frame::none) return 0;
    return frame == Frame::transfer ? (2 * phrase_words) + 1 : phrase_words;
  }

  const Verb& affordable_verb() {
    while (true) {
      const Verb& verb = pick(words_.verbs, 8);
      if (afford(object_words(verb.frame), 1)) return verb;
    }
  }

  Clause clause() {
    const Verb& verb = affordable_verb();
    Clause result = conjugate(verb, subject(Depth::outer));
    result.middle = objects(verb.frame, Depth::outer);
    if (afford(1 + phrase_words, 0.35)) result.middle = result.middle + prepositional_phrase();
    if (afford(1, 0.15)) {
      const Word& adverb = pick(words_.adverbs);
      result.middle = {join({result.middle.english, adverb.english}),
                       join({adverb.german, result.middle.german})};
    }
    return result;
  }

  /// The present, the perfect, or a modal with an infinitive.
  Clause conjugate(const Verb& verb, const NounPhrase& doer) {
    const bool plural = doer.agreement == Agreement::plural;
    if (!afford(1, 0.5)) return {doer.text, verb.present.in(plural), {}, {}};
    if (chance(0.5)) return {doer.text, verb.perfect_auxiliary.in(plural), verb.participle, {}};
    return {doer.text, pick(words_.modals).in(plural), verb.present.plural, {}};
  }

  NounPhrase subject(Depth depth) {
    if (!chance(0.12)) return noun_phrase(being(), Case::nominative, depth);
    ++spare_;
    const bool plural = chance(0.5);
    // A verb sees only the subject's number.
    return {pick(words_.pronouns).in(plural), plural ? Agreement::plural : Agreement::neuter};
  }

  Phrase objects(Frame frame, Depth depth) {
    if (frame == Frame::none) return {};
    if (frame == Frame::dative) return noun_phrase(being(), Case::dative, depth).text;
    if (frame == Frame::being) return noun_phrase(being(), Case::accusative, depth).text;
    Phrase thing = noun_phrase(Kind::thing, Case::accusative, depth).text;
    if (frame == Frame::thing) return thing;
    const Phrase receiver = noun_phrase(Kind::person, Case::dative, depth).text;
    return {join({thing.english, "to", receiver.english}), join({receiver.german, thing.german})};
  }

  Phrase prepositional_phrase() {
    const Preposition& preposition = pick(words_.prepositions);
    Phrase text =
        preposition.word + noun_phrase(preposition.object, preposition.governs, Depth::inner).text;
    for (const auto& [full, contracted] : words_.contractions) {
      if (text.german.starts_with(full + ' ')) text.german.replace(0, full.size(), contracted);
    }
    return text;
  }

  NounPhrase noun_phrase(Kind kind, Case role, Depth depth) {
    const Noun& noun = pick(words_.nouns.at(kind));
    const bool plural = chance(0.3);
    const Agreement agreement = plural ? Agreement::plural : noun.gender;
    const auto& determiners = plural ? words_.plural_determiners : words_.singular_determiners;
    // The first is the definite article: numerals have no ending to show a genitive.
    const Determiner& determiner =
        role == Case::genitive ? determiners.front() : pick(determiners, 1);

    Phrase text{noun.forms.in(plural).english, decline(noun, role, plural)};
    if (afford(1, 0.35)) {
      const bool alive = kind == Kind::person || kind == Kind::animal;
      Word adjective = pick(alive ? words_.being_adjectives : words_.thing_adjectives);
      adjective.german += determiner.adjective_endings.at(role, agreement);
      text = adjective + text;
    }
    Word article = determiner.stem;
    article.german += determiner.endings.at(role, agreement);
    if (article.english == "a" && text.english.find_first_of("aeiou") == 0) article.english = "an";
    text = article + text;
    if (depth == Depth::outer) text = text + attribute(kind, agreement);
    return {text, agreement};
  }

  /// What may follow a noun: an owner in the genitive, or a relative clause.
  Phrase attribute(Kind kind, Agreement agreement) {
    if (kind != Kind::person && afford(1 + phrase_words, 0.1)) {
      return Phrase{"of", ""} + noun_phrase(Kind::person, Case::genitive, Depth::inner).text;
    }
    if (kind != Kind::thing && afford(2, 0.08)) {
      const Verb& verb = affordable_verb();
      Clause relative =
          conjugate(verb, {relative_pronoun(kind, Case::nominative, agreement), agreement});
      relative.middle = objects(verb.frame, Depth::inner);
      return comma_ + relative.in(Order::verb_final) + comma_;
    }
    if (afford(1 + clause_words, kind == Kind::thing ? 0.1 : 0.04)) {
      const Verb& verb = verb_taking(kind);
      const Case role = verb.frame == Frame::dative ? Case::dative : Case::accusative;
      const Clause relative = conjugate(verb, subject(Depth::inner));
      return comma_ + relative_pronoun(kind, role, agreement) + relative.in(Order::verb_final) +
             comma_;
    }
    return {};
  }

  /// A verb whose only object is of this kind.
  const Verb& verb_taking(Kind kind) {
    while (true) {
      const Verb& verb = pick(words_.verbs, 8);
      const bool takes_being = verb.frame == Frame::being || verb.frame == Frame::dative;
      if (kind == Kind::thing ? verb.frame == Frame::thing : takes_being) return verb;
    }
  }

  Word relative_pronoun(Kind kind, Case role, Agreement agreement) const {
    const char* const for_person = role == Case::nominative ? "who" : "whom";
    return {kind == Kind::person ? for_person : "which",
            words_.relative_pronouns.at(role, agreement)};
  }

  const Lexicon& words_ = lexicon();
  const Phrase comma_{",", ","};
  int64_t spare_;
  Random& random_;
};

}  // namespace
}  // namespace grammar

SentencePair draw_sentence(int64_t max_words, Random& random) {
  grammar::Writer writer(max_words, random);
  const grammar::Phrase text = writer.sentence();
  return {grammar::as_sentence(text.english), grammar::as_sentence(text.german),
          max_words - writer.spare()};
}

}  // namespace attnlab::tasks
