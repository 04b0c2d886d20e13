#include <ATen/ops/empty.h>
#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/weights/safetensors.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

namespace attnlab {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr const char* metadata_key = "__metadata__";
constexpr size_t checksum_digits = 64;
constexpr uint64_t longest_header = 100'000'000;  // The format's own limit.
constexpr int deepest_header = 3;  // A tensor's shape lies in its entry, in the root.

struct StoredType {
  std::string_view name;
  at::ScalarType type;
};

constexpr std::array stored_types{StoredType{"F32", at::kFloat}, StoredType{"F64", at::kDouble},
                                  StoredType{"F16", at::kHalf}, StoredType{"BF16", at::kBFloat16},
                                  StoredType{"I64", at::kLong}};

/// A tensor as the header describes it.
struct HeaderEntry {
  std::string name;
  at::ScalarType type = at::kFloat;
  std::vector<int64_t> shape;
  uint64_t begin = 0;
  uint64_t end = 0;
};

std::string_view bytes_of(const at::Tensor& tensor) {
  return {static_cast<const char*>(tensor.const_data_ptr()), tensor.nbytes()};
}

/// The header's length, then the header.
std::string with_length(const std::string& header) {
  const auto length = std::bit_cast<std::array<char, sizeof(uint64_t)>>(uint64_t{header.size()});
  return std::string(length.begin(), length.end()) + header;
}

/// Padded, so that the data is aligned for readers that map the file.
std::string header_bytes(const nlohmann::json& header) {
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  return with_length(text);
}

/// Reads one file, and reports each fault under its name.
class SafetensorsReader {
 public:
  SafetensorsReader(std::istream& stream, uint64_t size, std::string name)
      : stream_(stream), left_(size), name_(std::move(name)) {}

  TensorFile read() {
    uint64_t length = 0;
    take(&length, sizeof length);
    require(length <= longest_header, "its header's length is impossible");
    require(length <= left_, "it ends inside its header");
    std::string header(length, ' ');
    take(header.data(), length);

    TensorFile file;
    const std::vector<HeaderEntry> entries = parse_header(header, file.metadata);
    const auto checksum = file.metadata.find(checksum_key);
    if (checksum != file.metadata.end()) {
      const size_t place = header.find(checksum->second);
      require(place != std::string::npos, "its checksum is malformed");
      header.replace(place, checksum_digits, checksum_digits, '0');
    }
    Sha256 hash;
    hash.update(with_length(header));
    for (const HeaderEntry& entry : entries) {
      const at::Tensor tensor = at::empty(entry.shape, entry.type);
      take(tensor.mutable_data_ptr(), tensor.nbytes());
      hash.update(bytes_of(tensor));
      file.tensors.emplace(entry.name, tensor);
    }
    require(checksum == file.metadata.end() || checksum->second == hash.hex(),
            "its checksum does not match its contents");
    return file;
  }

 private:
  void require(bool holds, const std::string& cause) const {
    if (!holds) throw DamagedFile({name_}, "damaged, or not a safetensors file: " + cause);
  }

  void take(void* destination, uint64_t count) {
    require(count <= left_, "it is too short");
    stream_.read(static_cast<char*>(destination), static_cast<std::streamsize>(count));
    if (!stream_) {
      throw InputError({name_}, "cannot read: " + std::generic_category().message(errno));
    }
    left_ -= count;
  }

  /// The tensors in the order of their data, which they cover exactly.
  std::vector<HeaderEntry> parse_header(const std::string& header,
                                        std::map<std::string, std::string>& metadata) const {
    const auto limit_depth = [this](int depth, auto /*event*/, auto& /*value*/) {
      require(depth <= deepest_header, "its header is nested too deeply");
      return true;
    };
    std::vector<HeaderEntry> entries;
    try {
      const auto root = nlohmann::json::parse(header, limit_depth);
      require(root.is_object(), "its header is not a JSON object");
      for (const auto& item : root.items()) {
        if (item.key() == metadata_key) {
          item.value().get_to(metadata);
        } else {
          entries.push_back(parse_entry(item.key(), item.value()));
        }
      }
    } catch (const nlohmann::json::exception&) {
      require(false, "its header is malformed");
    }
    std::ranges::sort(entries, {}, [](const auto& one) { return std::tie(one.begin, one.end); });
    uint64_t covered = 0;
    for (const HeaderEntry& entry : entries) {
      require(entry.begin == covered, "its tensors overlap or leave a gap");
      covered = entry.end;
    }
    require(covered == left_,
            fmt::format("its header describes {} bytes of data, but it has {}", covered, left_));
    return entries;
  }

  std::vector<int64_t> parse_counts(const nlohmann::json& list) const {
    const auto is_count = [](const nlohmann::json& value) {
      return value.is_number_unsigned() && value.get<int64_t>() >= 0;
    };
    require(list.is_array() && std::ranges::all_of(list, is_count),
            "a shape or an offset is not a list of whole numbers");
    return list.get<std::vector<int64_t>>();
  }

  HeaderEntry parse_entry(const std::string& name, const nlohmann::json& entry) const {
    const auto type_name = entry.at("dtype").get<std::string>();
    const auto* stored = std::ranges::find(stored_types, type_name, &StoredType::name);
    require(stored != stored_types.end(),
            fmt::format("{} has the unsupported type {}", name, type_name));
    const std::vector<int64_t> shape = parse_counts(entry.at("shape"));
    const std::vector<int64_t> offsets = parse_counts(entry.at("data_offsets"));
    // Zero extents count as one here, since LibTorch multiplies the others for its strides.
    auto bytes = static_cast<int64_t>(c10::elementSize(stored->type));
    for (const int64_t extent : shape) {
      require(!__builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes),
              name + " is impossibly large");
    }
    if (std::ranges::count(shape, 0) > 0) bytes = 0;
    require(offsets.size() == 2 && offsets[1] - offsets[0] == bytes,
            name + "'s shape does not match its offsets");
    return {name, stored->type, shape, static_cast<uint64_t>(offsets[0]),
            static_cast<uint64_t>(offsets[1])};
  }

  std::istream& stream_;
  uint64_t left_;
  std::string name_;
};

}  // namespace

void save_safetensors(const std::filesystem::path& path, const TensorFile& file) {
  nlohmann::json header = {{metadata_key, file.metadata}};
  std::vector<at::Tensor> tensors;
  uint64_t offset = 0;
  for (const auto& [name, tensor] : file.tensors) {
    const auto* stored = std::ranges::find(stored_types, tensor.scalar_type(), &StoredType::type);
    TORCH_CHECK(stored != stored_types.end(), name, ": cannot save ", tensor.scalar_type());
    header[name] = {{"dtype", stored->name},
                    {"shape", tensor.sizes().vec()},
                    {"data_offsets", {offset, offset + tensor.nbytes()}}};
    offset += tensor.nbytes();
    tensors.push_back(tensor.detach().cpu().contiguous());
  }

  header[metadata_key][checksum_key] = std::string(checksum_digits, '0');
  Sha256 hash;
  hash.update(header_bytes(header));
  for (const at::Tensor& tensor : tensors) hash.update(bytes_of(tensor));
  header[metadata_key][checksum_key] = hash.hex();

  OutputFile output(path);
  output.write(header_bytes(header));
  for (const at::Tensor& tensor : tensors) output.write(bytes_of(tensor));
  output.commit();
}

TensorFile read_safetensors(std::istream& stream, uint64_t size, const std::string& name) {
  return SafetensorsReader(stream, size, name).read();
}

TensorFile load_safetensors(const std::filesystem::path& path) {
  // The size is the open file's: a run that is training may replace the path at any moment.
  std::ifstream stream(path, std::ios::binary | std::ios::ate);
  const std::streamoff size = stream.tellg();
  if (!stream.seekg(0)) {
    throw InputError({path.string()}, "cannot read: " + std::generic_category().message(errno));
  }
  return read_safetensors(stream, static_cast<uint64_t>(size), path.string());
}

}  // namespace attnlab
