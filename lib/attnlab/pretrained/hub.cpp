#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/corpus/download.h>
#include <attnlab/pretrained/hub.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace attnlab {
namespace {

/// OWNER/NAME, or NAME alone.
bool is_hub_name(const std::string& model) {
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  const auto is_part = [&](std::string_view part) {
    return !part.empty() && is_word(part.front()) && std::ranges::all_of(part, [&](char letter) {
      return is_word(letter) || letter == '-' || letter == '_' || letter == '.';
    });
  };
  const std::string_view name = model;
  const size_t slash = name.find('/');
  return is_part(name.substr(0, slash)) &&
         (slash == std::string_view::npos || is_part(name.substr(slash + 1)));
}

std::string hub_address() {
  const char* const own = std::getenv("HF_ENDPOINT");
  std::string address = own != nullptr && *own != '\0' ? own : "https://huggingface.co";
  if (address.ends_with('/')) address.pop_back();
  return address;
}

}  // namespace

std::filesystem::path model_file(const std::string& model, const std::string& file) {
  std::error_code unreadable;
  if (std::filesystem::is_directory(model, unreadable)) {
    std::filesystem::path own = std::filesystem::path(model) / file;
    if (std::filesystem::exists(own, unreadable)) return own;
    throw InputError({model}, fmt::format("the folder has no {}", file));
  }
  if (std::filesystem::exists(model, unreadable) || !is_hub_name(model)) {
    throw InputError({model}, "not a folder, nor a name on the hub such as google-t5/t5-small");
  }
  std::filesystem::path cached = cache_folder() / "models" / model / file;
  if (std::filesystem::exists(cached, unreadable)) return cached;
  const std::string address = fmt::format("{}/{}/resolve/main/{}", hub_address(), model, file);
  try {
    corpus::download(address, "", cached);
  } catch (const corpus::DownloadError& error) {
    throw InputError({model}, fmt::format("not a folder, and {} cannot be downloaded: {}", address,
                                          error.what()));
  }
  return cached;
}

}  // namespace attnlab
