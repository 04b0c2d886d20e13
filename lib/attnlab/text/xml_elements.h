#pragma once

#include <attnlab/text/formats.h>

#include <optional>
#include <pugixml.hpp>
#include <string>

namespace attnlab::text {

/// Walks the start tags of an XML or SGML file, and parses only the elements that are asked for,
/// one at a time. pugixml never opens another file, and expands no entity but XML's own.
class XmlElements {
 public:
  explicit XmlElements(const RecordFile& file);

  /// Moves to the next start tag, and returns its name in lowercase without a prefix.
  std::optional<std::string> next_tag();

  /// That tag's attributes, as an empty element. It lasts until the next call, as does the next.
  pugi::xml_node tag();

  /// The whole element that the tag starts. The walk goes on after it.
  pugi::xml_node element();

  const Location& where() const { return scanner_.where(); }

 private:
  size_t end_of(std::string_view text, size_t start);
  size_t end_of_remark(size_t start);
  std::string name_at(size_t start);
  pugi::xml_node parse(std::string_view text);

  Scanner scanner_;
  bool sgml_;
  size_t size_ = 0;  ///< Of the tag or element at the window's start.
  std::string name_;
  std::string root_;
  int64_t open_roots_ = 0;
  pugi::xml_document document_;
};

/// Its name without a prefix.
std::string_view local_name(pugi::xml_node element);

/// Whether the original format's `code`, such as "<br/>", ends a line.
bool spells_line_break(std::string_view code);

/// On one line, and without the inline elements that stand for formatting codes. The code for a
/// line break is a space, unless `drops_line_breaks`.
std::string text_of(pugi::xml_node element, bool drops_line_breaks = false);

}  // namespace attnlab::text
