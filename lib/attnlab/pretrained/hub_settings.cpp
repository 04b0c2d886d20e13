#include <attnlab/base/files.h>
#include <attnlab/config/values.h>
#include <attnlab/pretrained/hub_settings.h>

#include <cstdlib>
#include <initializer_list>
#include <sstream>

namespace attnlab {
namespace {

/// The value of the first that is set and not empty.
std::string first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* const value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

bool is_switched_on(std::initializer_list<const char*> names) {
  const std::string value = config::lowercase(first_variable(names));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

std::filesystem::path path_variable(std::initializer_list<const char*> names) {
  const std::string value = first_variable(names);
  return value.starts_with("~/") ? first_variable({"HOME"}) + value.substr(1) : value;
}

std::filesystem::path in_hub_home(std::initializer_list<const char*> names, const char* usual) {
  if (std::filesystem::path own = path_variable(names); !own.empty()) return own;
  const std::filesystem::path home = path_variable({"HF_HOME"});
  return (home.empty() ? cache_folder().parent_path() / "huggingface" : home) / usual;
}

std::string read_hub_token() {
  if (is_switched_on({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) return "";
  std::string text = first_variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  const std::filesystem::path file = in_hub_home({"HF_TOKEN_PATH"}, "token");
  std::error_code unreadable;
  if (text.empty() && std::filesystem::is_regular_file(file, unreadable)) text = read_file(file);
  std::string token;
  std::istringstream(text) >> token;
  return token;
}

}  // namespace

HubSettings read_hub_settings() {
  std::string address = first_variable({"HF_ENDPOINT"});
  if (address.empty()) address = "https://huggingface.co";
  if (address.ends_with('/')) address.pop_back();
  return {.address = address,
          .cache = in_hub_home({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, "hub"),
          .token = read_hub_token(),
          .offline = is_switched_on({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"})};
}

}  // namespace attnlab
