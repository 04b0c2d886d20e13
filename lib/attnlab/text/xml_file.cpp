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

class XmlColumns : public ColumnReader {
 public:
  XmlColumns(const RecordFile& file, const Columns& wanted) : elements_(file) {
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

 private:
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
        units_.push_back({{1, "", "", text_of(elements_.element())}});
      }
    }
    return true;
  }

  /// The header's source language is column 1, and the other language column 2.
  void read_tmx(const std::string& tag) {
    if (tag == "header") source_language_ = folded(elements_.tag().attribute("srclang").value());
    if (tag != "tu") return;
    Unit& unit = units_.emplace_back();
    for (const pugi::xml_node version : elements_.element().children()) {
      if (local_name(version) != "tuv") continue;
      const std::string language =
          folded(version.attribute("xml:lang").as_string(version.attribute("lang").value()));
      unit.push_back({0, language, "", text_of(child(version, "seg"))});
    }
    std::ranges::stable_partition(
        unit, [this](const Version& one) { return is_variety(one.language, source_language_); });
    for (Version& version : unit) {
      if (std::ranges::count(order_, version.language) == 0) order_.push_back(version.language);
      version.number = std::ranges::find(order_, version.language) - order_.begin() + 1;
    }
    if (order_.size() > 2 && std::ranges::any_of(wanted_, [](const auto& column) {
          return column_number(column).has_value();
        })) {
      throw InputError(elements_.where(), fmt::format("name the columns by their languages: {}",
                                                      fmt::join(order_, ", ")));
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
    if (tag != "trans-unit" && tag != "segment") return;
    const pugi::xml_node unit = elements_.element();
    units_.push_back({{1, source_language_, "source", text_of(child(unit, "source"))}});
    if (const std::string target = text_of(child(unit, "target")); !target.empty()) {
      units_.back().push_back({2, target_language_, "target", target});
    }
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
          version.text = text_of(segment.node());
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
    bool whole = true;
    for (size_t index = 0; index < wanted_.size() && whole; ++index) {
      const Version* const version = has_one_side() ? unit.data() : find(unit, wanted_[index]);
      whole = version != nullptr;
      if (whole) columns[index] = version->text;
    }
    if (whole) {
      // A numeric reference can name what is no character.
      for (const std::string& text : columns) require_utf8(text, elements_.where());
    } else if (given_ == 0) {
      for (const Version& version : unit) seen_.insert({version.language, version.name});
    }
    return whole;
  }

  void conclude() {
    const std::string& name = elements_.where().file;
    seen_.erase("");
    if (given_ == 0 && skipped_ > 0) {
      throw InputError({name}, fmt::format("no unit has the columns {}; the file has {}",
                                           fmt::join(wanted_, " and "), fmt::join(seen_, ", ")));
    }
    if (given_ == 0) {
      throw InputError({name},
                       "the file has no TMX or XLIFF unit, and no <seg>; the format of "
                       "plain text is \"lines\"");
    }
    if (skipped_ > 0) {
      log::once(log::Level::warning, fmt::format("{}: skipped {} with a side missing; {} remain",
                                                 name, counted(skipped_, "unit"), given_));
    }
    if (several_references_) {
      log::once(log::Level::info,
                name +
                    ": there are several references; name their translators as the target's "
                    "columns to choose one or more");
    }
  }

  XmlElements elements_;
  Columns wanted_;
  std::string root_;
  std::string source_language_;
  std::string target_language_;
  Columns order_;  ///< Of a TMX file's languages.
  std::deque<Unit> units_;
  std::set<std::string> seen_;  ///< Languages and names, for a message.
  int64_t given_ = 0;
  int64_t skipped_ = 0;
  bool several_references_ = false;
};

}  // namespace

std::unique_ptr<ColumnReader> read_xml(const RecordFile& file, const Columns& wanted) {
  return std::make_unique<XmlColumns>(file, wanted);
}

}  // namespace attnlab::text
