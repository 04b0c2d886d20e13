#pragma once

#include <filesystem>
#include <string>

namespace attnlab {

/// A file of `model`, which is a folder or else a name on the Hugging Face hub. The hub's files are
/// downloaded once, from $HF_ENDPOINT if that is set. Throws InputError if there is none.
std::filesystem::path model_file(const std::string& model, const std::string& file);

}  // namespace attnlab
