// A formula is read as a config of its own, over its entry in the catalogue. It is saved whole, so
// that a run outlives a change to the catalogue.
#include <attnlab/attention/formula_compiler.h>
#include <attnlab/attention/written_formula.h>
#include <attnlab/base/embedded.h>
#include <attnlab/config/load.h>
#include <attnlab/config/parse.h>
#include <attnlab/config/values.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace attnlab {
namespace {

constexpr const char* formula_key = "formula";
constexpr size_t most_formula_names = 32;
constexpr config::Range formula_numbers = config::between(-1e30, 1e30);
constexpr config::Range table_sizes = config::between(1, 4096);

class FormulaReader {
 public:
  FormulaReader(config::Section section, const AttentionShape& shape)
      : section_(std::move(section)), shape_(shape) {}

  FormulaSettings read() {
    read_names();
    PairFormula& words = settings_.words;
    const auto text = [&](const char* key, const char* help) {
      const std::optional<std::string> given = section_.optional_text(key, help);
      section_.require(given != "", key, section_.path_of(key) + " is empty");
      return given.value_or("");
    };
    words.visible = text("visible", "Whether query i may see key j");
    words.score = text("score", "The new score, from the score so far, z");
    words.weights = text("weights", "The weights, in place of the normalizer");
    section_.require(!(words.visible + words.score + words.weights).empty(), "score",
                     "a formula needs visible, score or weights, or the name of one from "
                     "`attnlab variants`");
    settings_.score_place = section_.location("score");
    settings_.weights_place = section_.location("weights");
    check_texts();
    return settings_;
  }

 private:
  /// The names under `key`, each new and fit for a formula.
  std::vector<std::string> declare(const char* key) {
    config::Section group = section_.section(key);
    std::vector<std::string> names = group.keys();
    for (const std::string& name : names) {
      const auto refuse = [&](bool wrong, const std::string& cause) {
        group.require(!wrong, name, fmt::format(R"("{}" {})", name, cause));
      };
      refuse(!formula::is_name(name), "is no name: use letters, digits and _, with a letter first");
      refuse(formula::is_reserved(name), "has a meaning in every formula; choose another name");
      refuse(!declared_.emplace(name, key).second, "is declared twice");
      refuse(declared_.size() > most_formula_names,
             fmt::format("is too many: a formula may declare {} names", most_formula_names));
    }
    return names;
  }

  void read_names() {
    using Per = PairOperand::Per;
    PairFormula& words = settings_.words;
    for (const std::string& name : declare("constants")) {
      words.constants[name] = section_.section("constants").number(name, 0, formula_numbers, "");
    }
    for (const std::string& name : declare("define")) {
      words.definitions[name] = section_.section("define").text(name, "", "");
    }
    for (const std::string& name : declare("parameters")) {
      config::Section own = section_.section("parameters").section(name);
      const bool per_head = own.choice("per", false, {{"site", false}, {"head", true}}, "");
      const std::optional<int64_t> size = own.optional_integer("size", table_sizes, "");
      settings_.parameters.push_back(
          {name, per_head, size, own.number("init", 0, formula_numbers, "")});
      words.operands.push_back({name, per_head ? Per::head : Per::site, size.has_value()});
    }
    for (const std::string& name : declare("vectors")) {
      config::Section own = section_.section("vectors").section(name);
      settings_.vectors.push_back({name, false, own.integer("size", 32, table_sizes, ""),
                                   own.number("init", 0, formula_numbers, "")});
      words.operands.push_back({name, Per::query, true});
    }
    for (const std::string& name : declare("tokens")) {
      config::Section own = section_.section("tokens").section(name);
      settings_.tokens.push_back({name, own.number("bias", 0, formula_numbers, "")});
      words.operands.push_back({name, Per::token});
    }
  }

  void check_texts() {
    const PairFormula& words = settings_.words;
    formula::Builder steps;
    FormulaCompiler compiler(words, shape_, 1, steps);
    const formula::Id scores = steps.apply(formula::Op::score);
    const formula::Id visible = steps.apply(formula::Op::visible);
    std::string key = "visible";
    try {
      compiler.narrow(visible);
      if (key = "score"; !words.score.empty()) compiler.value(words.score, scores, visible);
      if (key = "weights"; !words.weights.empty()) compiler.weights(scores, visible);
    } catch (const formula::Mistake& mistake) {
      if (!mistake.definition.empty()) key = "define." + mistake.definition;
      section_.require(
          false, key,
          fmt::format("{}, column {}: {}", section_.path_of(key), mistake.column, mistake.what()));
      return;
    }
    for (const auto& [name, group] : declared_) {
      section_.section(group).require(
          compiler.used().contains(name), name,
          fmt::format(R"("{}" has no effect, since the formula never reads it)", name));
    }
    for (FormulaSettings::Token& token : settings_.tokens) {
      token.of_queries = compiler.used().contains(token.name + "[i]");
      token.of_keys = compiler.used().contains(token.name + "[j]");
    }
  }

  config::Section section_;
  const AttentionShape& shape_;
  FormulaSettings settings_;
  std::map<std::string, std::string> declared_;  ///< Each name, with the key that it is under.
};

/// The catalogue's entry that `name` names.
const config::Node& catalogue_entry(const config::Node& name, const std::string& path) {
  std::vector<std::string> names;
  for (const config::Node& entry : formula_catalogue().children) {
    if (entry.key == config::lowercase(name.text)) return entry;
    names.push_back(entry.key);
  }
  const std::optional<std::string> meant = config::nearest(name.text, names);
  const std::string fix = meant ? fmt::format(R"(did you mean "{}"?)", *meant)
                                : fmt::format("write your own as {{score: ...}}, or choose from {}",
                                              fmt::join(names, ", "));
  throw InputError(name.where, fmt::format("{} names no formula of the catalogue; {}", path, fix));
}

bool is_meant_for(const config::Node& entry, Site site) {
  const config::Node* sites = entry.find("sites");
  return sites == nullptr || std::ranges::any_of(sites->children, [&](const config::Node& one) {
           return one.text == site_name(site);
         });
}

/// The layers of a formula that is given at `path`, each under that path; none if it is not meant
/// for this site, and others may take it.
config::Layers formula_layers(const config::Node& given, const std::string& path,
                              const AttentionShape& shape) {
  const auto at_path = [&](config::Node formula, std::initializer_list<const char*> without) {
    for (const char* key : without) formula.erase(key);
    formula.key = formula_key;
    config::Node root;
    root.make(path) = std::move(formula);
    return root;
  };
  const config::Node* name = given.kind == config::Node::Kind::map ? given.find("name") : &given;
  if (name == nullptr) return {at_path(given, {})};

  config::Node entry = catalogue_entry(*name, path);
  if (!is_meant_for(entry, shape.site)) {
    if (!shape.recurrent && path.ends_with("attention.formula")) return {};
    throw InputError(name->where, fmt::format("the formula {} is for the sites {} of a Transformer",
                                              entry.key, config::to_flow(*entry.find("sites"))));
  }
  config::Layers layers{at_path(entry, {"about", "paper", "sites"})};
  if (name != &given) layers.push_back(at_path(given, {"name"}));
  return layers;
}

}  // namespace

const config::Node& formula_catalogue() {
  constexpr const char* catalogue_file = "data/formulas.yaml";
  static const config::Node catalogue =
      config::parse_yaml(embedded_file(catalogue_file), catalogue_file, {});
  return catalogue;
}

std::optional<FormulaSettings> read_formula(config::Section site, const AttentionShape& shape) {
  const auto take = [&] {
    site.node(formula_key,
              "A variant of your own, or the name of one from `attnlab variants`; see formulas.md");
  };
  const auto [given, path] = site.peek(formula_key);
  if (given == nullptr || config::lowercase(given->text) == "none") {
    take();
    return std::nullopt;
  }
  try {
    const config::Layers layers = formula_layers(*given, path, shape);
    if (layers.empty()) return std::nullopt;
    take();
    FormulaSettings settings;
    const std::string_view keys = path;
    const config::Resolved resolved = config::load(layers, [&](config::Section section) {
      for (size_t from = 0; from <= keys.size();) {
        const size_t dot = std::min(keys.find('.', from), keys.size());
        section = section.section(keys.substr(from, dot - from));
        from = dot + 1;
      }
      settings = FormulaReader(section, shape).read();
    });
    site.resolve(formula_key, *resolved.tree.find(path));
    return settings;
  } catch (const InputError& error) {
    take();
    site.refuse(error);
    return std::nullopt;
  }
}

}  // namespace attnlab
