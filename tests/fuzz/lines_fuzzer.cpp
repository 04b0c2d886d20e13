#include <attnlab/base/error.h>
#include <attnlab/base/utf8.h>
#include <attnlab/text/lines.h>
#include <attnlab/text/unicode.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

// Any bytes are refused, or give lines of valid UTF-8 that normalise once and for all.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace attnlab::text;
  const auto file =
      std::filesystem::temp_directory_path() / ("attnlab-fuzz-" + std::to_string(getpid()));
  std::ofstream(file, std::ios::binary).write(bytes, static_cast<std::streamsize>(size));
  std::vector<std::string> lines;
  try {
    lines = read_lines(file);
  } catch (const attnlab::InputError&) {
    lines.clear();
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
