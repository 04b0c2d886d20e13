#include <attnlab/base/utf8.h>
#include <attnlab/metrics/unicode.h>
#include <attnlab/report/maps.h>
#include <attnlab/report/svg.h>
#include <attnlab/report/text.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace attnlab::report {
namespace {

constexpr double cell = 14;
constexpr double label_size = 11;
constexpr size_t widest_label = 20;
constexpr std::string_view word_mark = "▁";

/// From white at 0 to dark blue at 1. web/maps.js shades alike.
std::string shade(double weight) {
  const auto channel = [&](double darkest) {
    return std::lround(std::lerp(255.0, darkest, std::min(std::abs(weight), 1.0)));
  };
  return weight < 0 ? fmt::format("#{:02x}{:02x}{:02x}", channel(166), channel(54), channel(3))
                    : fmt::format("#{:02x}{:02x}{:02x}", channel(8), channel(69), channel(148));
}

double widest(const std::vector<std::string>& labels) {
  double width = 0;
  for (const std::string& label : labels)
    width = std::max(width, text_width(label, {.size = label_size}));
  return width;
}

/// Lays heat maps out in rows.
class MapSheet {
 public:
  void add(const std::string& title, const AttentionMap& map, std::span<const float> weights) {
    const std::vector<std::string> queries = piece_labels(map.queries);
    const std::vector<std::string> keys = piece_labels(map.keys);
    const Box box{next_.x + widest(queries) + 26, next_.y + 26,
                  cell * static_cast<double>(keys.size()),
                  cell * static_cast<double>(queries.size())};
    svg_.text({box.left, box.top - 13}, title, bold);
    for (size_t query = 0; query < queries.size(); ++query) {
      const double top = box.top + cell * static_cast<double>(query);
      svg_.text({box.left - 5, top + cell / 2}, queries[query], {Anchor::end, label_size});
      for (size_t key = 0; key < keys.size(); ++key) {
        const float weight = weights[query * keys.size() + key];
        if (!(std::abs(weight) >= 0.005)) continue;
        svg_.fill({box.left + cell * static_cast<double>(key), top, cell, cell}, shade(weight));
      }
    }
    for (size_t key = 0; key < keys.size(); ++key) {
      svg_.text({box.left + cell * (static_cast<double>(key) + 0.5), box.bottom() + 5}, keys[key],
                {.anchor = Anchor::end, .size = label_size, .upwards = true});
    }
    svg_.outline(box, soft_ink);
    const double bottom = box.bottom() + widest(keys) + 26;
    const MapAxes axes = axes_of(map.site);
    svg_.text({next_.x + 8, box.center().y}, axes.queries,
              {.anchor = Anchor::middle, .color = soft_ink, .upwards = true});
    svg_.text({box.center().x, bottom - 10}, axes.keys,
              {.anchor = Anchor::middle, .color = soft_ink});
    next_.x = box.left + std::max(box.width, text_width(title, bold)) + 20;
    size_ = {std::max(size_.x, next_.x), std::max(size_.y, bottom)};
  }

  void end_row() { next_ = {margin, size_.y + margin}; }

  /// Adds the scale.
  std::string finish(std::string_view title) {
    constexpr int steps = 50;
    constexpr std::string_view label = "Attention weight";
    const Box scale{margin + text_width(label) + 16, size_.y + margin, 2 * steps, 10};
    svg_.text({margin, scale.center().y}, label, {.color = soft_ink});
    for (int step = 0; step < steps; ++step) {
      svg_.fill({scale.left + 2 * step, scale.top, 2, scale.height}, shade((step + 0.5) / steps));
    }
    svg_.outline(scale, soft_ink);
    svg_.text({scale.left - 5, scale.center().y}, "0", {Anchor::end, label_size});
    svg_.text({scale.right() + 5, scale.center().y}, "1", {Anchor::start, label_size});
    return svg_.finish({std::max(size_.x, scale.right() + 20), scale.bottom() + margin}, title);
  }

 private:
  static constexpr double margin = 8;
  Svg svg_;
  Point next_{margin, 0};
  Point size_;
};

std::vector<float> mean_of_heads(const AttentionMap& map) {
  std::vector<float> mean(map.head(0).size());
  for (size_t index = 0; index < map.weights.size(); ++index) {
    mean[index % mean.size()] += map.weights[index] / static_cast<float>(map.heads());
  }
  return mean;
}

bool continues_a_word(const std::string& piece) {
  const char32_t first = decode_utf8(piece + " ").front();
  return !piece.starts_with(word_mark) && !metrics::is_punctuation(first) &&
         !metrics::is_symbol(first);
}

}  // namespace

std::vector<std::string> piece_labels(const std::vector<std::string>& pieces) {
  std::vector<std::string> labels;
  for (size_t index = 0; index < pieces.size(); ++index) {
    std::string_view piece = pieces[index];
    const bool is_bare = piece == word_mark || piece == "<s>";
    if (!is_bare && piece.starts_with(word_mark)) piece.remove_prefix(word_mark.size());
    const bool goes_on =
        !is_bare && index + 1 < pieces.size() && continues_a_word(pieces[index + 1]);
    labels.push_back(shorten(piece, widest_label) + (goes_on ? "-" : ""));
  }
  return labels;
}

MapAxes axes_of(const std::string& site) {
  if (site == "encoder") return {"Source (attending)", "Source"};
  return {"Target (being predicted)", site == "decoder" ? "Target so far" : "Source"};
}

std::string draw_every_head(const SentenceMaps& sentence) {
  MapSheet sheet;
  for (const AttentionMap& map : sentence.maps) {
    for (size_t head = 0; head < map.heads(); ++head) {
      sheet.add(fmt::format("{}, layer {}, head {}", map.site, map.layer, head + 1), map,
                map.head(head));
    }
    sheet.end_row();
  }
  return sheet.finish("Attention maps of " + sentence.sentence.source);
}

Figure gallery_figure(const Gallery& gallery) {
  Table numbers{{{"system", false},
                 {"site", false},
                 {"layer"},
                 {"head", false},
                 {"query_position"},
                 {"query", false},
                 {"key_position"},
                 {"key", false},
                 {"weight"}},
                {},
                {}};
  MapSheet sheet;
  size_t drawn = 0;
  for (const auto& [system, maps] : gallery.systems) {
    const auto map = std::ranges::find(maps.rbegin(), maps.rend(), "source", &AttentionMap::site);
    if (map == maps.rend()) continue;
    const std::vector<float> mean = mean_of_heads(*map);
    sheet.add(shorten(system, 40), *map, mean);
    if (++drawn % 4 == 0) sheet.end_row();
    for (size_t index = 0; index < mean.size(); ++index) {
      const size_t query = index / map->keys.size();
      const size_t key = index % map->keys.size();
      numbers.rows.push_back({system, map->site, std::to_string(map->layer), "mean",
                              std::to_string(query + 1), map->queries[query],
                              std::to_string(key + 1), map->keys[key],
                              fmt::format("{}", mean[index])});
    }
  }
  const std::string caption = "Attention over the source: " + gallery.sentence.source;
  return {"attention-" + gallery.name, "", caption, sheet.finish(caption), std::move(numbers)};
}

}  // namespace attnlab::report
