// Each record holds one protocol buffer. Of TensorFlow's messages, these fields are used:
//   Event {1: double wall_time, 2: int64 step, 3: string file_version, 5: Summary summary}
//   Summary {1: repeated Value}    Value {1: string tag, 2: float simple_value}
#include <attnlab/train/event_file.h>

#include <bit>
#include <boost/crc.hpp>
#include <cerrno>
#include <string_view>
#include <system_error>

namespace attnlab {
namespace {

enum class WireType : uint8_t { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

template <typename Unsigned>
std::string little_endian_bytes(Unsigned value) {
  std::string bytes;
  for (size_t index = 0; index < sizeof(value); ++index)
    bytes += static_cast<char>(value >> (8 * index));
  return bytes;
}

std::string varint_bytes(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

std::string proto_field(unsigned number, WireType type, const std::string& value) {
  const std::string key = varint_bytes(number << 3U | static_cast<unsigned>(type));
  return key + (type == WireType::bytes ? varint_bytes(value.size()) : "") + value;
}

std::string wall_time_field(double time) {
  return proto_field(1, WireType::fixed64, little_endian_bytes(std::bit_cast<uint64_t>(time)));
}

/// CRC-32C, rotated and offset as TFRecord files have it.
std::string record_checksum(std::string_view bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, ~0U, ~0U, true, true> castagnoli;
  castagnoli.process_bytes(bytes.data(), bytes.size());
  return little_endian_bytes<uint32_t>(std::rotr<uint32_t>(castagnoli.checksum(), 15) + 0xA282EAD8);
}

}  // namespace

void EventFile::start(double time) {
  stream_.open(path_, std::ios::binary | std::ios::trunc);
  write_record(wall_time_field(time) + proto_field(3, WireType::bytes, "brain.Event:2"));
}

void EventFile::add(int64_t step, double time, std::span<const Scalar> scalars) {
  std::string summary;
  for (const Scalar& scalar : scalars) {
    const std::string value = little_endian_bytes(std::bit_cast<uint32_t>(scalar.value));
    summary += proto_field(
        1, WireType::bytes,
        proto_field(1, WireType::bytes, scalar.tag) + proto_field(2, WireType::fixed32, value));
  }
  write_record(wall_time_field(time) + proto_field(2, WireType::varint, varint_bytes(step)) +
               proto_field(5, WireType::bytes, summary));
}

void EventFile::write_record(const std::string& event) {
  const std::string length = little_endian_bytes<uint64_t>(event.size());
  stream_ << length << record_checksum(length) << event << record_checksum(event) << std::flush;
  if (!stream_) {
    throw std::system_error(errno, std::generic_category(), path_.string() + ": cannot write");
  }
}

}  // namespace attnlab
