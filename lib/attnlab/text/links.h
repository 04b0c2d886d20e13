#pragma once

#include <attnlab/base/error.h>

#include <compare>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace attnlab::text {

/// A source word and a target word, counted from 0.
struct Link {
  int64_t source = 0;
  int64_t target = 0;

  auto operator<=>(const Link&) const = default;
};

enum class Certainty : uint8_t { sure, possible };

/// The links of one sentence pair.
using Links = std::map<Link, Certainty>;

/// Reads "0-1 2p2", where "p" or "?" marks a possible link. `first` is the first word's number.
Links parse_links(std::string_view line, int64_t first = 0, const Location& where = {});

/// The line that `parse_links` reads.
std::string links_line(const Links& links);

/// With source and target exchanged.
Links reversed(const Links& links);

/// A file of links.
struct LinkFile {
  std::filesystem::path path;
  std::optional<int64_t> first = {};  ///< The first word's number, if it is not the usual one.
  bool target_first = false;

  auto operator<=>(const LinkFile&) const = default;
};

/// A `links_line` for each sentence. The file has a line for each sentence, usually counted from 0;
/// or NAACL 2003's "SENTENCE SOURCE TARGET S|P" for each link, counted from 1, where 0 is no word.
/// That format cannot show last sentences without links, so it gives `least_rows` or more.
/// Lines that seem to count from 1 are refused unless `file.first` is set, by the key or flag that
/// `setting` names.
std::vector<std::string> read_links(const LinkFile& file, size_t least_rows = 0,
                                    std::string_view setting = "links_from");

/// Throws InputError if a link in `lines`, which are from `file`, lies past its pair's words.
void require_within(const LinkFile& file, std::span<const std::string> lines,
                    std::span<const std::string> sources, std::span<const std::string> targets);

}  // namespace attnlab::text
