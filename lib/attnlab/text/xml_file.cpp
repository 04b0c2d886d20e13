#include <attnlab/base/counted.h>
#include <attnlab/text/lines.h>
#include <attnlab/text/xml_elements.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <set>

namespace attnlab::text {
namespace {

/// One wording of a sentence.
struct Version {
  size_t number = 0;  ///< As a column.
  std::string language;
  std::string name;  ///< "source", "target", or a translator's or system's.
  std::string text;
};

using Unit = std::vector<Version>;

/// "en-us" for "en_US".
std::string folded(std::string_view name) {
  std::string result;
  for (const unsigned char letter : name) {
    result += letter == '_' ? '-' : static_cast<char>(std::tolower(letter));
  }
  return result;
}

pugi::xml_node child(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node node) { return local_name(node) == name; });
}

using Attributes = std::map<std::string_view, std::string_view>;

Attributes attributes_of(pugi::xml_node element) {
  Attributes all;
  for (const pugi::xml_attribute attribute : element.attributes()) {
    const std::string_view name = attribute.name();
    all[name.substr(name.find(':') + 1)] = attribute.value();
  }
  return all;
}

/// Whether each sentence that an XLIFF 1 unit marks in `side` has text, by its id.
std::map<std::string, bool> marked_sentences(pugi::xml_node side) {
  std::map<std::string, bool> sentences;
  side.find_node([&](pugi::xml_node mark) {
    if (std::string_view(mark.attribute("mtype").value()) == "seg") {
      sentences[mark.attribute("mid").value()] |= !text_of(mark).empty();
    }
    return false;
  });
  return sentences;
}

/// Whether an XLIFF unit's target is only a stand-in, or lacks some of the source's sentences.
bool is_untranslated(pugi::xml_node unit) {
  const pugi::xml_node target = child(unit, "target");
  Attributes own = attributes_of(unit);
  const std::string_view state = target.attribute("state").value();
  if (state == "new" || state == "needs-translation" || state == "needs-l10n" ||
      own["state"] == "initial" || own["status"] == "NotStarted" || own["translate"] == "no") {
    return true;
  }
  // Trados notes a copy of the source that nobody has confirmed.
  if (child(unit, "seg-defs").find_child([](pugi::xml_node sentence) {
        return attributes_of(sentence)["origin"] == "source" && !sentence.attribute("conf");
      })) {
    return true;
  }
  std::map<std::string, bool> done = marked_sentences(target);
  if (done.empty()) return false;
  const std::map<std::string, bool> wanted = marked_sentences(child(unit, "seg-source"));
  if (wanted.empty()) return std::ranges::any_of(done, [](const auto& one) { return !one.second; });
  return std::ranges::any_of(wanted,
                             [&](const auto& one) { return one.second && !done[one.first]; });
}

class XmlColumns : public ColumnReader {
 public:
  XmlColumns(const RecordFile& file, const Columns& wanted) : file_(file), elements_(file) {
    for (const std::string& column : wanted) wanted_.push_back(folded(column));
  }

  bool next(Columns& columns) override {
    for (; !units_.empty() || read_units(); ++skipped_) {
      const Unit unit = std::move(units_.front());
      units_.pop_front();
      if (!choose(unit, columns)) continue;
      ++given_;
      return true;
    }
    conclude();
    return false;
  }

  int64_t line() const override { return elements_.where().line; }
  Columns names() const override { return languages_; }

 private:
  std::string text_in(pugi::xml_node element) const {
    return text_of(element, file_.drops_line_breaks);
  }

  bool has_one_side() const { return root_ != "tmx" && root_ != "xliff" && root_ != "dataset"; }

  bool read_units() {
    while (units_.empty()) {
      const std::optional<std::string> tag = elements_.next_tag();
      if (!tag) return false;
      if (root_.empty()) root_ = *tag;
      if (root_ == "tmx") read_tmx(*tag);
      if (root_ == "xliff") read_xliff(*tag);
      if (root_ == "dataset" && tag == "doc") read_document(elements_.element());
      if (has_one_side() && (tag == "seg" || tag == "s")) {
        units_.push_back({{1, "", "", text_in(elements_.element())}});
      }
    }
    return true;
  }

  /// Numbers count the languages as they appear.
  void read_tmx(const std::string& tag) {
    if (tag == "header") source_language_ = folded(elements_.tag().attribute("srclang").value());
    if (tag != "tu") return;
    Unit& unit = units_.emplace_back();
    const pugi::xml_node element = elements_.element();
    for (const pugi::xml_node version : element.children()) {
      if (local_name(version) != "tuv") continue;
      const std::string language =
          folded(version.attribute("xml:lang").as_string(version.attribute("lang").value()));
      unit.push_back({0, language, "", text_in(child(version, "seg"))});
    }
    std::ranges::stable_partition(
        unit, [this](const Version& one) { return is_variety(one.language, source_language_); });
    for (Version& version : unit) {
      if (std::ranges::count(order_, version.language) == 0) order_.push_back(version.language);
      version.number = std::ranges::find(order_, version.language) - order_.begin() + 1;
    }
    if (!std::ranges::all_of(wanted_, is_language)) {
      find_direction(unit, names_language(source_language_)
                               ? source_language_
                               : folded(element.attribute("srclang").value()));
    }
    if (!file_.keeps_untranslated) {
      std::erase_if(unit, [](const Version& one) { return one.text.empty(); });
    }
  }

  static bool is_language(const std::string& column) {
    return !is_auto(column) && !column_number(column);
  }

  static bool names_language(const std::string& srclang) {
    return !srclang.empty() && srclang != "*all*";
  }

  /// The header's language, or else the first unit's own, is the source, and the only other one the
  /// target.
  void find_direction(Unit& unit, const std::string& srclang) {
    const bool stated = names_language(srclang);
    if (tmx_source_.empty() && !unit.empty()) {
      auto source = std::ranges::find(unit, srclang, &Version::language);
      if (source == unit.end()) {
        source = std::ranges::find_if(unit, [&](const Version& one) {
          return !stated || is_variety(one.language, srclang.substr(0, srclang.find('-')));
        });
      }
      if (source != unit.end()) tmx_source_ = source->language;
    }
    const bool unclear = stated ? tmx_source_.empty() && order_.size() > 1
                                : given_ + skipped_ == 0 && unit.size() == 1;
    if (order_.size() > 2 || (unclear && std::ranges::any_of(wanted_, is_auto))) {
      throw InputError(
          elements_.where(),
          fmt::format("the header does not show the source and the target; with source_column and "
                      "target_column, or their flags, name the columns by their languages: {}",
                      fmt::join(order_, ", ")));
    }
    for (Version& version : unit) {
      version.name = version.language == tmx_source_ ? "source" : "target";
    }
  }

  void read_xliff(const std::string& tag) {
    if (tag == "xliff" || tag == "file") {
      const pugi::xml_node head = elements_.tag();
      const auto note = [&](std::string& language, const char* new_name, const char* old_name) {
        language = folded(head.attribute(new_name).as_string(
            head.attribute(old_name).as_string(language.c_str())));
      };
      note(source_language_, "srcLang", "source-language");
      note(target_language_, "trgLang", "target-language");
    }
    if (tag == "unit") {
      locked_ = attributes_of(elements_.tag())["translate"] == "no";
      line_breaks_.clear();
    }
    if (tag == "data") {
      const pugi::xml_node code = elements_.element();
      if (code.attribute("id") && spells_line_break(code.child_value()))
        line_breaks_.insert(code.attribute("id").value());
    }
    if (tag != "trans-unit" && tag != "segment") return;
    const pugi::xml_node unit = elements_.element();
    unit.find_node([&](pugi::xml_node code) {
      if (line_breaks_.contains(code.attribute("dataRef").value())) {
        code.append_attribute("equiv") = "\n";
      }
      return false;
    });
    units_.push_back({{1, source_language_, "source", text_in(child(unit, "source"))}});
    const std::string target = text_in(child(unit, "target"));
    if (target.empty()) return;
    if (!file_.keeps_untranslated && (locked_ || is_untranslated(unit))) {
      ++untranslated_;
      return;
    }
    units_.back().push_back({2, target_language_, "target", target});
  }

  /// WMT's: a source, references and systems' outputs, whose segments are matched by their ids.
  void read_document(pugi::xml_node document) {
    std::map<std::string, size_t> places;
    size_t references = 0;
    for (const std::string kind : {"src", "ref", "hyp"}) {
      for (const pugi::xml_node side : document.children(kind.c_str())) {
        Version version{1, folded(side.attribute("lang").value()), "source", ""};
        if (kind != "src") {
          version.number = kind == "ref" ? ++references + 1 : 0;
          version.name = folded(side.attribute(kind == "ref" ? "translator" : "system").value());
        }
        if (kind == "hyp") version.language.clear();
        if (references > 1 && wanted_.size() <= 2 && kind == "ref") several_references_ = true;
        size_t count = 0;
        for (const pugi::xpath_node& segment : side.select_nodes(".//seg")) {
          const std::string id =
              segment.node().attribute("id").as_string(fmt::to_string(++count).c_str());
          if (places.try_emplace(id, units_.size()).second) units_.emplace_back();
          version.text = text_in(segment.node());
          units_[places[id]].push_back(version);
        }
      }
    }
  }

  static bool is_variety(const std::string& language, const std::string& column) {
    return language == column || language.starts_with(column + '-');
  }

  /// "en" stands for "en-GB" only if the unit has no other English.
  const Version* find(const Unit& unit, const std::string& column) const {
    if (is_auto(column)) {
      if (root_ == "tmx") return find(unit, column == auto_source ? "source" : "target");
      return find(unit, column == auto_source ? "1" : "2");
    }
    const size_t number = column_number(column).value_or(0);
    const Version* variety = nullptr;
    for (const Version& version : unit) {
      if (number > 0 ? version.number == number
                     : version.name == column || version.language == column) {
        return &version;
      }
    }
    for (const Version& version : unit) {
      if (!is_variety(version.language, column)) continue;
      if (variety == nullptr) variety = &version;
      if (variety->language == version.language) continue;
      throw InputError(elements_.where(), fmt::format("\"{}\" could be {} or {}; name one", column,
                                                      variety->language, version.language));
    }
    return variety;
  }

  bool choose(const Unit& unit, Columns& columns) {
    if (has_one_side() && wanted_.size() > 1) {
      throw InputError({elements_.where().file},
                       "the file has the segments of one side; give a source and a target file");
    }
    std::vector<const Version*> chosen;
    for (const std::string& column : wanted_) {
      chosen.push_back(has_one_side() ? unit.data() : find(unit, column));
    }
    const auto lacking = std::ranges::count(chosen, nullptr);
    if (lacking > 0 && whole_ == 0) {
      for (const Version& version : unit) {
        seen_.insert({version.language, root_ == "tmx" ? "" : version.name});
      }
    }
    if (lacking > (file_.keeps_sourceless && chosen.front() == nullptr ? 1 : 0)) return false;
    whole_ += lacking == 0 ? 1 : 0;
    languages_.clear();
    for (size_t index = 0; index < chosen.size(); ++index) {
      columns[index] = chosen[index] != nullptr ? chosen[index]->text : "";
      // A numeric reference can name what is no character.
      require_utf8(columns[index], elements_.where());
      if (chosen[index] != nullptr) languages_.push_back(chosen[index]->language);
    }
    if (chosen.size() == 2 && chosen.front() == chosen.back() &&
        std::ranges::any_of(wanted_, is_auto)) {
      throw InputError({elements_.where().file},
                       "the source and the target are the same column; name both, with "
                       "source_column and target_column or their flags");
    }
    return true;
  }

  void conclude() {
    const std::string& name = elements_.where().file;
    seen_.erase("");
    const std::string states = untranslated_ == 0
                                   ? ""
                                   : fmt::format(
                                         "; untranslated: keep or --untranslated keep takes the {} "
                                         "with an untranslated state or segment",
                                         counted(untranslated_, "unit"));
    if (whole_ == 0 && given_ + skipped_ > 0) {
      throw InputError({name},
                       fmt::format("no unit has {}; the file has {}{}", fmt::join(wanted_, " and "),
                                   fmt::join(seen_, ", "), states));
    }
    if (given_ == 0) {
      throw InputError({name},
                       "the file has no TMX or XLIFF unit, and no <seg>; the format of "
                       "plain text is \"lines\"");
    }
    if (skipped_ > 0) {
      log::once(log::Level::warning,
                fmt::format("{}: skipped {} with a side missing, and {} remain{}", name,
                            counted(skipped_, "unit"), given_, states));
    }
    if (several_references_) {
      log::once(log::Level::info,
                name +
                    ": there are several references; name their translators as the target's "
                    "columns to choose one or more");
    }
  }

  RecordFile file_;
  XmlElements elements_;
  Columns wanted_;
  std::string root_;
  std::string source_language_;
  std::string target_language_;
  Columns order_;           ///< Of a TMX file's languages.
  std::string tmx_source_;  ///< The one of them that the header means.
  Columns languages_;       ///< Of the columns last given.
  std::deque<Unit> units_;
  std::set<std::string> seen_;         ///< Languages and names, for a message.
  std::set<std::string> line_breaks_;  ///< The ids of the XLIFF 2 unit's codes that are those.
  int64_t given_ = 0;
  int64_t whole_ = 0;  ///< Of those given, the ones with every column.
  int64_t skipped_ = 0;
  int64_t untranslated_ = 0;
  bool locked_ = false;  ///< Whether the XLIFF 2 unit is not to be translated.
  bool several_references_ = false;
};

}  // namespace

std::unique_ptr<ColumnReader> read_xml(const RecordFile& file, const Columns& wanted) {
  return std::make_unique<XmlColumns>(file, wanted);
}

}  // namespace attnlab::text
