#pragma once

#include <ATen/core/Tensor.h>
#include <attnlab/base/error.h>

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <map>
#include <string>

namespace attnlab {

using NamedTensors = std::map<std::string, at::Tensor>;

/// The contents of a file in the safetensors format.
struct TensorFile {
  NamedTensors tensors;
  std::map<std::string, std::string> metadata{};
};

/// The format has no checksum, so ours is metadata under this key: the SHA-256 of the whole file
/// with these 64 digits written as zeros.
inline constexpr const char* checksum_key = "sha256";

/// Saves atomically, with a checksum.
void save_safetensors(const std::filesystem::path& path, const TensorFile& file);

/// A file that could be read, but whose contents are wrong.
class DamagedFile : public InputError {
 public:
  using InputError::InputError;
};

/// Gives CPU tensors, and verifies the checksum if there is one. Throws DamagedFile, or InputError
/// if it cannot read. No more memory is taken than the file's size.
TensorFile load_safetensors(const std::filesystem::path& path);

/// As `load_safetensors`, for `size` bytes of a stream. `name` is for messages.
TensorFile read_safetensors(std::istream& stream, uint64_t size, const std::string& name);

}  // namespace attnlab
