#include <attnlab/text/lines.h>
#include <attnlab/text/paths.h>
#include <attnlab/text/xml_elements.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace attnlab::text {
namespace {

/// With the encoding that its first line declares, unless the user has stated one.
RecordFile as_declared(RecordFile file) {
  if (!file.encoding.empty() || reads_once(file.path)) return file;
  Scanner scanner(file);
  const std::string_view head = scanner.view(0, 200);
  pugi::xml_document document;
  document.load_buffer(head.data(), head.size(), pugi::parse_declaration, pugi::encoding_utf8);
  const std::string_view declared = document.child("xml").attribute("encoding").value();
  // Unicode is known by its mark, and the declaration often outlives a conversion.
  if (!declared.starts_with("UTF") && !declared.starts_with("utf")) file.encoding = declared;
  return file;
}

/// By its type in TMX or either XLIFF, by its plain equivalent, or by what it stands for.
bool is_line_break(pugi::xml_node code) {
  constexpr std::array<std::string_view, 5> types{"lb", "x-lb", "xlf:lb", "x-br", "x-html-br"};
  for (const pugi::xml_attribute attribute : code.attributes()) {
    const std::string_view name = attribute.name();
    const bool is_type = name == "type" || name == "ctype" || name == "subType";
    if (is_type && std::ranges::count(types, attribute.value()) > 0) return true;
    if ((name.starts_with("equiv") || name == "disp") && spells_line_break(attribute.value())) {
      return true;
    }
  }
  const std::string_view name = local_name(code);
  return name == "br" || ((name == "ph" || name == "ut") && spells_line_break(code.child_value()));
}

}  // namespace

XmlElements::XmlElements(const RecordFile& file)
    : scanner_(as_declared(file)), sgml_(file.format == Format::sgml) {}

size_t XmlElements::end_of(std::string_view text, size_t start) {
  const size_t found = scanner_.find(text, start);
  if (found != Scanner::npos) return found + text.size();
  throw InputError(where(), "the markup that starts here does not end; is the file truncated?");
}

/// The end of the comment or CDATA at `start`; 0 if there is neither.
size_t XmlElements::end_of_remark(size_t start) {
  if (scanner_.view(start, 4) == "<!--") return end_of("-->", start);
  return scanner_.view(start, 9) == "<![CDATA[" ? end_of("]]>", start) : 0;
}

std::string XmlElements::name_at(size_t start) {
  const std::string_view text = scanner_.view(start, 64);
  std::string name;
  const size_t end = std::min(text.find_first_of(" \t\r\n/>"), text.find("\u00A0"));
  for (const unsigned char letter : text.substr(0, end)) {
    name += static_cast<char>(std::tolower(letter));
    if (letter == ':') name.clear();
  }
  return name;
}

std::optional<std::string> XmlElements::next_tag() {
  while (true) {
    scanner_.drop(std::exchange(size_, 0));
    const size_t start = scanner_.find("<", 0);
    if (start == Scanner::npos) break;
    scanner_.drop(start);
    size_ = end_of_remark(0);
    if (size_ > 0) continue;
    if (scanner_.view(0, 8) == "<!ENTITY") {
      throw InputError(where(), "the file declares entities, which attnlab never expands");
    }
    const char kind = scanner_.view(0, 2).back();
    // A DOCTYPE's own declarations start at "[". A quoted attribute may hold ">".
    const std::string_view stops = kind == '!' ? ">[" : sgml_ ? ">" : ">\"'";
    for (std::string stop; stop != ">" && stop != "[";) {
      const size_t found = scanner_.find_any(stops, size_);
      size_ = (found == Scanner::npos ? end_of(">", size_) : found + 1);
      stop = scanner_.view(size_ - 1, 1);
      if (stop == "\"" || stop == "'") size_ = end_of(stop, size_);
    }
    if (kind == '!' || kind == '?') continue;
    name_ = name_at(kind == '/' ? 2 : 1);
    if (root_.empty()) root_ = name_;
    if (name_ == root_ && scanner_.view(size_ - 2, 1) != "/") open_roots_ += kind == '/' ? -1 : 1;
    if (kind != '/') return name_;
  }
  if (open_roots_ > 0 && !sgml_) {
    throw InputError(where(), fmt::format("<{}> does not end; is the file truncated?", root_));
  }
  return std::nullopt;
}

pugi::xml_node XmlElements::tag() {
  if (sgml_) return {};
  std::string text(scanner_.view(0, size_));
  return parse(text.ends_with("/>") ? text : text.insert(text.size() - 1, "/"));
}

pugi::xml_node XmlElements::element() {
  if (scanner_.view(size_ - 2, 1) == "/") return tag();
  const size_t inside = size_;
  size_t end = 0;
  for (bool closed = false; !closed;) {
    end = end_of("<", size_) - 1;
    size_ = std::max(end_of_remark(end), end + 1);
    closed = scanner_.view(end, 2) == "</" && name_at(end + 2) == name_;
    if (sgml_ && !closed && name_at(end + 1) == "seg") {
      throw InputError(where(), "the segment does not end before the next one starts");
    }
  }
  size_ = end_of(">", end);
  if (name_ == root_) --open_roots_;
  if (!sgml_) return parse(scanner_.view(0, size_));
  std::string escaped = "<seg>";
  for (const char letter : scanner_.view(inside, end - inside)) {
    escaped += letter == '<' ? std::string_view("&lt;") : std::string_view(&letter, 1);
  }
  return parse(escaped + "</seg>");
}

pugi::xml_node XmlElements::parse(std::string_view text) {
  require_utf8(text, where());
  const pugi::xml_parse_result result = document_.load_buffer(
      text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata, pugi::encoding_utf8);
  if (result) return document_.document_element();
  const int64_t lines = std::ranges::count(text.substr(0, result.offset), '\n');
  throw InputError({where().file, where().line + lines},
                   fmt::format("the XML is damaged: {}", result.description()));
}

std::string_view local_name(pugi::xml_node element) {
  const std::string_view name = element.name();
  return name.substr(name.find(':') + 1);
}

bool spells_line_break(std::string_view code) {
  // HTML's, RTF's and memoQ's.
  constexpr std::array starts{"<br", "<BR", "\\line ", "<mq:ch val=\"\n"};
  return code == "\n" || code == "\r\n" || code == "\\n" || code == "\\line" ||
         std::ranges::any_of(starts, [&](const char* start) { return code.starts_with(start); });
}

std::string text_of(pugi::xml_node element, bool drops_line_breaks) {
  constexpr std::array<std::string_view, 5> codes{"bpt", "ept", "it", "ph", "ut"};
  std::string text;
  for (pugi::xml_node node = element.first_child(); node && node != element;) {
    text += node.value();
    if (!drops_line_breaks && is_line_break(node)) text += '\n';
    if (node.first_child() && std::ranges::count(codes, local_name(node)) == 0) {
      node = node.first_child();
      continue;
    }
    while (node != element && !node.next_sibling()) node = node.parent();
    if (node != element) node = node.next_sibling();
  }
  return on_one_line('\n' + text + '\n');
}

}  // namespace attnlab::text
