#include <attnlab/config/parse.h>
#include <config/example.h>

#include <cstdlib>
#include <optional>

// Any bytes are refused or read, and what is read is saved in a form that reads the same.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace attnlab;
  const auto resolve = [](std::string_view yaml) {
    return config::load({config::parse_yaml(yaml, "a.yaml", "/")}, testing::read_example).tree;
  };
  std::optional<config::Node> tree;
  try {
    tree = resolve({bytes, size});
  } catch (const InputError&) {
    return 0;
  }
  config::to_json(*tree);
  if (!config::differences(*tree, resolve(config::to_yaml(*tree))).empty()) std::abort();
  return 0;
}
