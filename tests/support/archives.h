#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <map>
#include <string>

namespace attnlab::testing {

/// The file's name chooses the format.
inline void write_archive(const std::filesystem::path& file,
                          const std::map<std::string, std::string>& members) {
  archive* const writer = archive_write_new();
  REQUIRE(archive_write_set_format_filter_by_ext(writer, file.c_str()) == ARCHIVE_OK);
  archive_write_open_filename(writer, file.c_str());
  for (const auto& [name, bytes] : members) {
    archive_entry* const entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(bytes));
    archive_write_header(writer, entry);
    archive_write_data(writer, bytes.data(), bytes.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
}

}  // namespace attnlab::testing
