#include <attnlab/base/embedded.h>
#include <attnlab/tasks/lexicon.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <initializer_list>
#include <stdexcept>
#include <string_view>
#include <type_traits>

namespace attnlab::tasks::grammar {
namespace {

using Row = std::vector<std::string>;

/// `names` are in the order of the enum's values.
template <typename Enum>
Enum parse(const std::string& name, std::initializer_list<std::string_view> names) {
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) throw std::logic_error("data/grammar.yaml: unknown name " + name);
  return static_cast<Enum>(found - names.begin());
}

Kind to_kind(const std::string& name) {
  return parse<Kind>(name, {"person", "animal", "thing", "place"});
}

template <typename Convert>
auto read_rows(const YAML::Node& list, const Convert& convert) {
  std::vector<std::invoke_result_t<Convert, Row>> result;
  for (const Row& row : list.as<std::vector<Row>>()) result.push_back(convert(row));
  return result;
}

Word to_word(const Row& row) { return {row.at(0), row.at(1)}; }

Numbered to_numbered(const Row& row) { return {{row.at(0), row.at(2)}, {row.at(1), row.at(3)}}; }

Noun to_noun(const Row& row) {
  return {to_numbered(row), parse<Agreement>(row.at(5), {"m", "f", "n"}), row.at(4)};
}

Preposition to_preposition(const Row& row) {
  return {to_word(row), parse<Case>(row.at(2), {"nominative", "accusative", "dative", "genitive"}),
          to_kind(row.at(3))};
}

Lexicon read_lexicon() {
  const YAML::Node root = YAML::Load(std::string(embedded_file("data/grammar.yaml")));
  const auto paradigm = [&](const std::string& name) {
    return Paradigm{root["paradigms"][name].as<decltype(Paradigm::forms)>()};
  };
  const auto to_determiner = [&](const Row& row) {
    return Determiner{to_word(row), paradigm(row.at(2)), paradigm(row.at(3))};
  };
  const auto to_verb = [&](const Row& row) {
    return Verb{to_numbered(row),
                {row.at(4), row.at(5)},
                parse<Frame>(row.at(7), {"none", "being", "thing", "dative", "transfer"}),
                to_numbered(root["auxiliaries"][row.at(6)].as<Row>())};
  };
  Lexicon words;
  for (const auto& list : root["nouns"]) {
    words.nouns[to_kind(list.first.Scalar())] = read_rows(list.second, to_noun);
  }
  words.singular_determiners = read_rows(root["determiners"]["singular"], to_determiner);
  words.plural_determiners = read_rows(root["determiners"]["plural"], to_determiner);
  words.pronouns = read_rows(root["pronouns"], to_numbered);
  words.relative_pronouns = paradigm("relative");
  words.being_adjectives = read_rows(root["adjectives"]["being"], to_word);
  words.thing_adjectives = read_rows(root["adjectives"]["thing"], to_word);
  words.verbs = read_rows(root["verbs"], to_verb);
  words.modals = read_rows(root["modals"], to_numbered);
  words.adverbs = read_rows(root["adverbs"], to_word);
  words.prepositions = read_rows(root["prepositions"], to_preposition);
  words.contractions = root["contractions"].as<std::map<std::string, std::string>>();
  words.subordinators = read_rows(root["subordinators"], to_word);
  words.coordinators = read_rows(root["coordinators"], to_word);
  return words;
}

}  // namespace

const Lexicon& lexicon() {
  static const Lexicon words = read_lexicon();
  return words;
}

}  // namespace attnlab::tasks::grammar
