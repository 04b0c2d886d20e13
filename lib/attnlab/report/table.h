#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace attnlab::report {

/// Cells and notes are plain text; each format escapes them in its own way.
struct Table {
  struct Column {
    std::string title;
    bool numeric = true;  ///< Numbers are aligned on the right.
  };

  /// How HTML and LaTeX set off a cell.
  struct Style {
    bool bold = false;
    std::string mark = {};    ///< A superscript.
    std::string detail = {};  ///< In HTML only: a line in small type below it.
  };

  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> notes;
  std::map<std::pair<size_t, size_t>, Style> styles = {};  ///< By row and column.
};

/// Aligned columns for a terminal.
std::string to_text(const Table& table);

std::string to_markdown(const Table& table);

/// The titles and rows, without the notes. A numeric column must hold only `number_cell`s.
std::string to_csv(const Table& table);

std::string to_html(const Table& table);
std::string notes_to_html(const std::vector<std::string>& notes);

/// The titles and rows, for LaTeX's booktabs package.
std::string to_tabular(const Table& table);

/// A float that also needs the graphicx package.
std::string to_latex(const Table& table, const std::string& caption, const std::string& label = "");

/// The cell of a value that does not exist.
inline constexpr const char* no_value = "-";

/// Unrounded, or empty.
std::string number_cell(std::optional<double> value);

std::string interval_cell(double low, double high, int decimals = 2);
std::string p_cell(double p);

}  // namespace attnlab::report
