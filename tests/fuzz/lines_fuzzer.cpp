#include <attnlab/base/error.h>
#include <attnlab/base/log.h>
#include <attnlab/base/utf8.h>
#include <attnlab/text/records.h>
#include <attnlab/text/unicode.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

// In every format, any bytes are refused, or give lines of valid UTF-8 that normalise once and for
// all.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace attnlab::text;
  const auto file =
      std::filesystem::temp_directory_path() / ("attnlab-fuzz-" + std::to_string(getpid()));
  std::ofstream(file, std::ios::binary).write(bytes, static_cast<std::streamsize>(size));
  std::vector<std::string> lines;
  attnlab::log::set_quiet(true);
  for (const Format format : {Format::lines, Format::tsv, Format::csv, Format::bars, Format::json,
                              Format::xml, Format::sgml, Format::scan}) {
    for (const bool stated : {true, false}) {
      try {
        const std::vector<std::string> read =
            read_records({.path = file,
                          .format = format,
                          .fields = {{{stated ? "2" : auto_target}}},
                          .format_is_guess = !stated})
                .front();
        lines.insert(lines.end(), read.begin(), read.end());
      } catch (const attnlab::InputError&) {
        continue;
      }
    }
  }
  std::filesystem::remove(file);
  for (const std::string& line : lines) {
    const std::string normal = normalize(line);
    if (attnlab::valid_utf8_length(line) != line.size() || line.find('\n') != std::string::npos ||
        normalize(normal) != normal || is_blank(normal) != is_blank(line)) {
      std::abort();
    }
  }
  return 0;
}
