#include <attnlab/text/formats.h>
#include <attnlab/text/lines.h>
#include <attnlab/text/unicode.h>
#include <strings.h>

#include <algorithm>

namespace attnlab::text {

bool same_name(const std::string& first, const std::string& second) {
  return strcasecmp(normalize(first).c_str(), normalize(second).c_str()) == 0;
}

std::string on_one_line(std::string_view text) {
  constexpr std::string_view line_ends("\n\r\0", 3);
  constexpr std::string_view spaces("\n\r\0 \t", 5);
  std::string line;
  for (size_t end = 0; (end = text.find_first_of(line_ends)) != std::string_view::npos;) {
    line += text.substr(0, text.find_last_not_of(spaces, end) + 1);
    if (!line.empty()) line += ' ';
    text.remove_prefix(std::min(text.find_first_not_of(spaces, end), text.size()));
  }
  line += text;
  line.resize(line.find_last_not_of(' ') + 1);
  return line;
}

Scanner::Scanner(const RecordFile& file)
    : where_{input_name(file.path), 1}, source_(open_text_bytes(file.path, file.encoding)) {}

bool Scanner::read_more() {
  if (window().size() > max_line_bytes) {
    throw InputError(where_, fmt::format("the record that starts here does not end within the "
                                         "limit of {} MiB",
                                         max_line_bytes >> 20U));
  }
  buffer_.erase(0, std::exchange(start_, 0));
  return source_->read(buffer_);
}

std::string_view Scanner::view(size_t start, size_t size) {
  while (window().size() < start + size && read_more()) {
  }
  return window().substr(std::min(start, window().size()), size);
}

size_t Scanner::find(std::string_view text, size_t start) {
  while (true) {
    if (const size_t found = window().find(text, start); found != npos) return found;
    start = std::max(start, window().size() - std::min(window().size(), text.size()));
    if (!read_more()) return npos;
  }
}

size_t Scanner::find_any(std::string_view letters, size_t start) {
  while (true) {
    if (const size_t found = window().find_first_of(letters, start); found != npos) return found;
    start = std::max(start, window().size());
    if (!read_more()) return npos;
  }
}

void Scanner::drop(size_t size) {
  const std::string_view dropped = window().substr(0, size);
  where_.line += std::ranges::count(dropped, '\n');
  start_ += dropped.size();
}

}  // namespace attnlab::text
