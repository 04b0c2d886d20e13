#include <attnlab/train/event_file.h>
#include <support/files.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::testing::event_files {
namespace {

TEST_CASE("an event file starts with the length and checksum that TensorFlow's do") {
  const TempFolder folder;
  EventFile(folder / "events").start(1);
  CHECK(folder.read("events").substr(0, 12) ==
        std::string("\x18\0\0\0\0\0\0\0\xA3\x7F\x4B\x22", 12));
}

}  // namespace
}  // namespace attnlab::testing::event_files
