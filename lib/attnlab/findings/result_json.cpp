#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/findings/result_json.h>

namespace attnlab {

std::string to_json(const RunResult& result) {
  return nlohmann::ordered_json(result).dump(2) + '\n';
}

RunResult parse_result(const std::string& text, const Location& where) {
  try {
    return nlohmann::json::parse(text).get<RunResult>();
  } catch (const nlohmann::json::exception& error) {
    throw InputError(where, std::string("damaged: ") + error.what());
  }
}

RunResult read_result(const std::filesystem::path& file) {
  return parse_result(read_file(file), {file.string()});
}

}  // namespace attnlab
