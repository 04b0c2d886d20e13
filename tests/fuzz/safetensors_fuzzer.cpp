#include <attnlab/base/error.h>
#include <attnlab/weights/safetensors.h>

#include <cstdlib>
#include <sstream>
#include <string>

// Any bytes are refused, or give tensors that are no larger than the file.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  std::istringstream stream(std::string(bytes, size));
  size_t total = 0;
  try {
    for (const auto& [name, tensor] : attnlab::read_safetensors(stream, size, "input").tensors) {
      total += tensor.nbytes();
    }
  } catch (const attnlab::InputError&) {
    return 0;
  }
  if (total > size) std::abort();
  return 0;
}
