#include <archive.h>
#include <archive_entry.h>
#include <attnlab/base/random.h>
#include <attnlab/base/utf8.h>
#include <attnlab/text/lines.h>
#include <attnlab/text/unicode.h>
#include <corpus/helpers.h>
#include <unistd.h>
#include <zlib.h>

#include <array>

namespace attnlab::corpus {
namespace {

using namespace std::string_literals;

Lines lines_of(const std::string& bytes) {
  const TempFolder folder;
  return text::read_lines(folder.write("my données.txt", bytes));
}

std::string gzipped(const std::string& text) {
  const TempFolder folder;
  gzFile file = gzopen((folder / "text").c_str(), "wb");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return folder.read("text");
}

TEST_CASE("a file as people save it gives the lines of the clean file") {
  const std::string clean = "é\n\n😀 b\n";
  const std::string little = "\xFF\xFE\xE9\0\r\0\n\0\r\0\n\0\x3D\xD8\0\xDE \0b\0"s;
  const std::string bytes = GENERATE_COPY(
      clean, "é\r\n\r\n😀 b\r\n"s, "é\r\r😀 b\r"s, "é\n\n😀 b"s, "é  \n \n😀 b \r\n"s,
      "\uFEFF" + clean, "\uFEFFé\n\uFEFF\n😀 b\n"s, little, gzipped(little),
      "\xFE\xFF\0\xE9\0\n\0\n\xD8\x3D\xDE\0\0 \0b\0\n"s, gzipped(clean),
      gzipped("\xC3") + gzipped("") + gzipped("\xA9\n\n😀 b\n"), gzipped(clean) + "\0\0\0"s);
  CHECK(lines_of(bytes) == Lines{"é", "", "😀 b"});
}

std::string as_utf16(std::string_view text, bool big_endian) {
  std::string bytes;
  const auto add = [&](int32_t unit) {
    const std::array halves{static_cast<char>(unit & 0xFF), static_cast<char>(unit >> 8)};
    bytes += {halves[big_endian ? 1 : 0], halves[big_endian ? 0 : 1]};
  };
  while (!text.empty()) {
    const int32_t character = take_code_point(text);
    if (character > 0xFFFF) add(0xD800 + ((character - 0x10000) >> 10));
    add(character > 0xFFFF ? 0xDC00 + (character & 0x3FF) : character);
  }
  return bytes;
}

TEST_CASE("any lines come back from any mix of marks, line ends, encodings and compression") {
  Random random(GENERATE(range(0, 200)));
  const auto pick = [&](const Lines& choices) { return choices[random.below(choices.size())]; };
  Lines lines(1 + random.below(12));
  const std::string line_end = pick({"\n", "\r\n", "\r"});
  const uint64_t encoding = random.below(4);
  std::string bytes = encoding > 0 ? "\uFEFF" : "";
  for (std::string& line : lines) {
    // Some lines span the blocks that are read.
    for (uint64_t left = random.below(random.below(30) == 0 ? 40'000 : 6); left > 0; --left) {
      line += pick({"a", " b", "\tc", "é", "猫", "😀", "\u2028", "\u0085", "\f"});
    }
    const bool may_lack_end = &line == &lines.back() && !line.empty();
    bytes += line + pick({"", "", "  "}) + (may_lack_end ? pick({"", line_end}) : line_end);
  }
  if (encoding > 1) bytes = as_utf16(bytes, encoding == 2);
  if (random.below(2) == 0) {
    const size_t cut = random.below(bytes.size());
    bytes = gzipped(bytes.substr(0, cut)) + gzipped(bytes.substr(cut));
  }
  CHECK((lines_of(bytes) == lines));
}

TEST_CASE("only LF ends a line in a file that has one") {
  CHECK(lines_of("a\rb\nc\n") == Lines{"a\rb", "c"});
  const std::string line = "a\u2028b\u2029c\u0085d\ve\ff\tg";
  CHECK(lines_of(line + "\n") == Lines{line});
  CHECK(lines_of("\n") == Lines{""});
  CHECK(lines_of("").empty());
  CHECK(lines_of("\uFEFF").empty());
}

TEST_CASE("lines survive the borders between blocks") {
  Lines lines;
  std::string bytes;
  for (int number = 0; number < 40'000; ++number) {
    lines.push_back("größer " + std::to_string(number * 7919));
    bytes += lines.back() + "\r\n";
  }
  CHECK((lines_of(bytes) == lines));
  CHECK((lines_of(gzipped(bytes)) == lines));
}

TEST_CASE("a gzip file cut anywhere, or damaged, is an error and never a short result") {
  std::string bytes = gzipped("one\ntwo\n");
  for (size_t size = 2; size < bytes.size(); ++size) {
    CHECK_THAT(refusal([&] { lines_of(bytes.substr(0, size)); }), ContainsSubstring("truncated"));
  }
  CHECK_THAT(refusal([&] { lines_of(bytes + "three\n"); }), ContainsSubstring("damaged"));
  bytes[bytes.size() - 6] ^= 1;
  CHECK_THAT(refusal([&] { lines_of(bytes); }), ContainsSubstring("damaged"));
}

/// `filter` is libarchive's name for a compression.
std::string compressed(const std::string& text, const std::string& filter) {
  std::string bytes(text.size() + 1000, '\0');
  size_t size = 0;
  archive* const writer = archive_write_new();
  REQUIRE(archive_write_add_filter_by_name(writer, filter.c_str()) == ARCHIVE_OK);
  archive_write_set_format_raw(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  archive_entry* const entry = archive_entry_new();
  archive_entry_set_filetype(entry, AE_IFREG);
  archive_write_header(writer, entry);
  archive_write_data(writer, text.data(), text.size());
  archive_entry_free(entry);
  archive_write_free(writer);
  return bytes.substr(0, size);
}

TEST_CASE("xz, bzip2 and zstd are read whole, in several members too, or are an error") {
  const std::string filter = GENERATE("xz", "bzip2", "zstd");
  const std::string bytes = compressed("one\ntwo\n", filter);
  CHECK(lines_of(bytes) == Lines{"one", "two"});
  CHECK(lines_of(bytes + compressed("é\n", filter)) == Lines{"one", "two", "é"});
  for (size_t size = 14; size < bytes.size(); ++size) {
    CAPTURE(filter, size);
    CHECK_THAT(refusal([&] { lines_of(bytes.substr(0, size)); }), ContainsSubstring("truncated"));
  }
}

TEST_CASE("text that cannot be read is refused with its line and cause") {
  const auto cause = [](const std::string& bytes) { return refusal([&] { lines_of(bytes); }); };
  CHECK_THAT(cause("tea\ncaf\xE9\n"),
             ContainsSubstring("données.txt:2: byte 0xE9") && ContainsSubstring("iconv"));
  CHECK_THAT(cause("a\0\n\0"s), ContainsSubstring("UTF-16 without"));
  CHECK_THAT(cause("\xFF\xFEx\0\n\0y"s), ContainsSubstring(":2: the UTF-16 text ends"));
  CHECK_THAT(cause("\xFF\xFE\0\xDC"s), ContainsSubstring("damaged"));
  CHECK_THAT(cause("PK\x03\x04"), ContainsSubstring("zip"));
  CHECK_THAT(cause("a\n" + std::string(text::max_line_bytes + 1, 'b')),
             ContainsSubstring(":2: the line is longer than the limit of 16 MiB"));
  const TempFolder folder;
  CHECK_THAT(refusal([&] { text::read_lines(folder / "absent"); }),
             ContainsSubstring("No such file"));
  CHECK_THAT(refusal([&] { text::read_lines(folder.path()); }), ContainsSubstring("directory"));
}

TEST_CASE("a line is given while its pipe is still open") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const std::string sent = GENERATE("P", "a line that is longer than any mark");
  REQUIRE(write(ends[1], (sent + "\n").data(), sent.size() + 1) == std::ssize(sent) + 1);
  text::LineReader reader("/dev/fd/" + std::to_string(ends[0]));
  std::string line;
  CHECK(reader.next(line));
  CHECK(line == sent);
  REQUIRE(write(ends[1], "Q\n", 2) == 2);
  CHECK(reader.next(line));
  CHECK(line == "Q");
  close(ends[1]);
  CHECK_FALSE(reader.next(line));
  CHECK(reader.line_number() == 2);
  close(ends[0]);
}

TEST_CASE("a line of spaces and invisible characters is blank") {
  CHECK(text::is_blank(""));
  CHECK(text::is_blank(" \t\u00A0\u200B\uFEFF\u00AD\u3000\uFE0F"));
  CHECK_FALSE(text::is_blank("\u200B."));
}

TEST_CASE("normalising composes accents and tidies spaces, and changes nothing else") {
  CHECK(text::normalize(" cafe\u0301\u00A0\t m²\u2028½ … ") == "café m² ½ …");
}

}  // namespace
}  // namespace attnlab::corpus
