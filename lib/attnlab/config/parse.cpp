#include <attnlab/base/files.h>
#include <attnlab/base/utf8.h>
#include <attnlab/config/parse.h>
#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>

namespace attnlab::config {
namespace {

namespace fs = std::filesystem;

/// UTF-8 with LF line ends and no byte-order mark, so that the parser's offsets point into it.
std::string plain_text(std::string_view bytes, const std::string& name) {
  std::string decoded;
  if (const std::string mark = marked_encoding(bytes); !mark.empty() && mark != "UTF-8") {
    Decoder(name, mark).add(bytes, /*last=*/true, decoded);
    bytes = decoded;
  }
  while (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  std::string text;
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (bytes.substr(at, 2) != "\r\n") text += bytes[at] == '\r' ? '\n' : bytes[at];
  }
  return text;
}

void check_lines(const std::string& text, const std::string& name) {
  std::istringstream lines(text);
  Location where{name};
  for (std::string line; std::getline(lines, line);) {
    ++where.line;
    // yaml-cpp takes a control character for the end of the text, or for an escape.
    if (std::ranges::any_of(line, [](unsigned char byte) { return byte < '\t'; })) {
      throw InputError(where, "this is not text; save the file as UTF-8");
    }
    const size_t start = line.find_first_not_of(" \t");
    if (start == std::string::npos || line[start] == '#') continue;
    if (line.find('\t') < start) throw InputError(where, "a tab in the indentation; use spaces");
    if (line.compare(start, 2, "\xc2\xa0") == 0 ||
        line.find(":\xc2\xa0") < line.find_first_of("\"'#")) {
      throw InputError(where, "a no-break space, as pasted text may have; use plain spaces");
    }
  }
}

bool is_utf8(std::string_view text) { return valid_utf8_length(text) == text.size(); }

/// yaml-cpp turns the escapes `\N` and `\_` into single Latin-1 bytes.
std::string repair_escapes(std::string_view value) {
  std::string text;
  size_t character = 0;  // Where the last one starts.
  for (const char byte : value) {
    if (is_utf8(std::string_view(text).substr(character))) {
      character = text.size();
      if (byte == '\x85' || byte == '\xa0') text += '\xc2';
    }
    text += byte;
  }
  return text;
}

/// Builds a Node from the parser's events. yaml-cpp's own tree keeps repeated keys and cycles.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view source, std::string name, fs::path folder)
      : source_(source), name_(std::move(name)), folder_(std::move(folder)) {}

  Node take() { return root_ ? std::move(*root_) : Node{.where = {name_}, .folder = folder_}; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // After some faults the parser starts empty documents at one place without end.
    if (mark.pos == document_start_) throw InputError(at(mark), "not valid YAML");
    document_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const bool is_key = expects_key();
    Node node = start(Node::Kind::null, mark, "?");
    node.text = null_word(mark, is_key);
    if (node.text.empty() && open_.empty()) return;
    if (node.text.empty()) refuse_empty_value(mark);
    if (is_key) node.kind = Node::Kind::scalar;
    finish(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw InputError(at(mark), "an alias refers to itself");
    count(found->second, open_.size(), mark);
    finish(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const bool valid = is_utf8(value);
    if (!valid && !source_is_utf8_) {
      throw InputError(at(mark), "this is not UTF-8; save the file as UTF-8");
    }
    Node node = start(Node::Kind::scalar, mark, tag);
    node.text = valid ? value : repair_escapes(value);
    node.is_string = tag == "!" || tag.ends_with(":str");
    bytes_ += value.size();
    finish(std::move(node), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({.node = start(Node::Kind::list, mark, tag), .anchor = anchor});
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({.node = start(Node::Kind::map, mark, tag), .anchor = anchor});
  }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    std::optional<Node> key = {};               ///< A map's key that waits for its value.
    std::map<std::string, int64_t> lines = {};  ///< Of the keys so far.
    std::vector<Node> merged = {};              ///< The entries that `<<` offers.
  };

  Location at(const YAML::Mark& mark) const { return {name_, mark.line + 1}; }

  bool expects_key() const {
    return !open_.empty() && open_.back().node.kind == Node::Kind::map && !open_.back().key;
  }

  /// The word that was written for a null, or nothing for a value that was left out.
  std::string null_word(const YAML::Mark& mark, bool is_key) const {
    std::string_view rest = source_.substr(std::min<size_t>(mark.pos, source_.size()));
    if (rest.starts_with('&')) {
      rest.remove_prefix(std::min(rest.find_first_not_of(' ', rest.find(' ')), rest.size()));
    }
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\n,]}:"));
    // The mark of a missing value is that of the next key, which might be "null".
    const bool next_key = !is_key && rest.substr(word.size()).starts_with(':');
    const bool is_null = word == "null" || word == "~" || word == "Null" || word == "NULL";
    return std::string(is_null && !next_key ? word : "");
  }

  [[noreturn]] void refuse_empty_value(const YAML::Mark& mark) const {
    const std::optional<Node>& key = open_.back().key;
    if (!key) throw InputError(at(mark), "an entry is empty; fill it in or remove it");
    std::string fix = "give one, or {} for an empty map, or null for the default";
    if (key->text.find(':') != std::string::npos) fix = "put a space after the colon";
    if (key->text.find_first_not_of("0123456789") == std::string::npos) {
      fix = "if it is part of a number, write that with a point and no comma";
    }
    throw InputError(key->where, fmt::format("\"{}\" has no value; {}", key->text, fix));
  }

  void count(const Node& node, size_t depth, const YAML::Mark& mark) {
    bytes_ += node.text.size() + node.key.size();
    if (depth >= most_yaml_depth) {
      throw InputError(at(mark),
                       fmt::format("nested over the limit of {} levels", most_yaml_depth));
    }
    if (++values_ > most_yaml_values || bytes_ > most_yaml_bytes) {
      throw InputError(at(mark),
                       fmt::format("over the limit of {} values or {} MiB, counting aliases",
                                   most_yaml_values, most_yaml_bytes >> 20U));
    }
    for (const Node& child : node.children) count(child, depth + 1, mark);
  }

  Node start(Node::Kind kind, const YAML::Mark& mark, const std::string& tag) {
    static constexpr std::array<std::string_view, 6> standard = {"str",  "int", "float",
                                                                 "bool", "seq", "map"};
    const auto is_tag = [&](std::string_view type) {
      return tag == fmt::format("tag:yaml.org,2002:{}", type);
    };
    if (tag.size() > 1 && std::ranges::none_of(standard, is_tag)) {
      throw InputError(at(mark), fmt::format("the tag \"{}\" is not supported", tag));
    }
    Node node{.kind = kind, .where = at(mark), .folder = folder_};
    count(node, open_.size(), mark);
    return node;
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (Node& entry : done.merged) {
      if (done.lines.emplace(entry.key, 0).second) done.node.children.push_back(std::move(entry));
    }
    finish(std::move(done.node), done.anchor);
  }

  /// Hands a complete value to the list or map that holds it.
  void finish(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      if (root_) throw InputError(node.where, "a second YAML document; remove the \"---\" line");
      root_ = std::move(node);
      return;
    }
    Open& parent = open_.back();
    if (parent.node.kind == Node::Kind::list) {
      parent.node.children.push_back(std::move(node));
    } else if (parent.key) {
      add_entry(parent, *parent.key, std::move(node));
      parent.key.reset();
    } else if (node.kind != Node::Kind::scalar || node.text.empty()) {
      throw InputError(node.where, "a key must be a name");
    } else {
      parent.key = std::move(node);
    }
  }

  static void add_entry(Open& map, const Node& key, Node value) {
    if (key.text == "<<" && !key.is_string) {
      for (const Node& source : value.items()) {
        if (source.kind != Node::Kind::map) throw InputError(key.where, "\"<<\" merges only maps");
        map.merged.insert(map.merged.end(), source.children.begin(), source.children.end());
      }
      return;
    }
    const auto [first, is_new] = map.lines.emplace(key.text, key.where.line);
    if (!is_new) {
      throw InputError(key.where, fmt::format("\"{}\" is repeated from line {}; keep one of them",
                                              key.text, first->second));
    }
    value.key = key.text;
    value.where = key.where;
    map.node.children.push_back(std::move(value));
  }

  std::string_view source_;
  bool source_is_utf8_ = is_utf8(source_);
  std::string name_;
  fs::path folder_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::optional<Node> root_;
  size_t values_ = 0;
  size_t bytes_ = 0;
  int document_start_ = -1;
};

}  // namespace

Node parse_yaml(std::string_view bytes, const std::string& name, const fs::path& folder) {
  const std::string text = plain_text(bytes, name);
  check_lines(text, name);
  TreeBuilder builder(text, name, folder);
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    throw InputError({name, error.mark.line + 1},
                     fmt::format("not valid YAML ({}); check the indentation, brackets and quotes, "
                                 "and that a space follows each colon",
                                 error.msg));
  }
  return builder.take();
}

Node parse_file(const fs::path& file) {
  const std::string name = file.string();
  std::string bytes;
  read_blocks(file, [&](std::string_view block) {
    bytes += block;
    if (bytes.size() > most_yaml_bytes) {
      throw InputError({name}, fmt::format("over the limit of {} MiB", most_yaml_bytes >> 20U));
    }
  });
  // A pipe has no folder of its own.
  const bool piped = !fs::is_regular_file(file) || name == "/dev/stdin";
  const fs::path folder = piped ? fs::current_path() : fs::absolute(file).parent_path();
  Node root = parse_yaml(bytes, name, fs::canonical(folder));
  if (root.kind != Node::Kind::map) {
    throw InputError(root.where, "expected lines of \"key: value\", with a space after the colon");
  }
  root.where.line = 0;
  return root;
}

}  // namespace attnlab::config
