#pragma once

#include <filesystem>
#include <string>

namespace attnlab {

/// What the environment says about the Hugging Face hub, read as `huggingface_hub` reads it.
struct HubSettings {
  std::string address;  ///< With no slash at its end.
  std::filesystem::path cache;
  std::string token;  ///< Empty if there is none.
  bool offline = false;
};

HubSettings read_hub_settings();

}  // namespace attnlab
