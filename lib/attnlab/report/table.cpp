#include <attnlab/report/table.h>
#include <attnlab/report/text.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>

namespace attnlab::report {
namespace {

using Row = std::vector<std::string>;
using Escape = std::string (*)(std::string_view);

/// The titles, a rule and the rows, with each column padded to one width.
std::vector<Row> padded_rows(const Table& table, Escape escape) {
  std::vector<Row> rows(table.rows.size() + 2);
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const Table::Column& column = table.columns[index];
    Row cells = {escape(column.title), "---"};
    for (const Row& row : table.rows) cells.push_back(escape(row.at(index)));
    const size_t width = display_width(std::ranges::max(cells, {}, display_width));
    cells[1].assign(width, '-');
    for (size_t row = 0; row < cells.size(); ++row) {
      const std::string padding(width - display_width(cells[row]), ' ');
      rows[row].push_back(column.numeric ? padding + cells[row] : cells[row] + padding);
    }
  }
  return rows;
}

/// The cells between separators, each as `write` makes it of its text, of whether it is a number,
/// and of its style. `row` is a row of the table, or its titles.
template <typename Write>
std::string joined_cells(const Table& table, const Row& row, const char* separator,
                         const Write& write, std::optional<size_t> number = std::nullopt) {
  Row cells;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const auto style = number ? table.styles.find({*number, index}) : table.styles.end();
    cells.push_back(write(row.at(index), table.columns[index].numeric,
                          style == table.styles.end() ? Table::Style() : style->second));
  }
  return fmt::format("{}", fmt::join(cells, separator));
}

Row titles_of(const Table& table) {
  Row titles;
  for (const Table::Column& column : table.columns) titles.push_back(column.title);
  return titles;
}

std::string latex_cell(const std::string& cell, bool numeric, const Table::Style& style) {
  if (cell == no_value) return "--";
  std::string text;
  for (const char letter : escape_latex(cell)) {
    text += numeric && letter == '-' ? "$-$" : std::string(1, letter);
  }
  if (style.bold) text = fmt::format(R"(\textbf{{{}}})", text);
  if (style.mark.empty()) return text;
  // A star is raised already. With no width, a mark leaves the digits in line.
  return text + fmt::format(R"(\rlap{{{}}})",
                            style.mark == "*"
                                ? "$^*$"
                                : R"(\textsuperscript{)" + escape_latex(style.mark) + "}");
}

std::string html_cell(const std::string& cell, const Table::Style& style) {
  std::string html = escape_xml(cell);
  if (style.bold) html = "<strong>" + html + "</strong>";
  if (!style.mark.empty()) html += "<sup>" + escape_xml(style.mark) + "</sup>";
  if (!style.detail.empty()) html += "<small>" + escape_xml(style.detail) + "</small>";
  return html;
}

}  // namespace

std::string to_text(const Table& table) {
  std::string text;
  for (const Row& row : padded_rows(table, plain_line)) {
    text += fmt::format("{}", fmt::join(row, "  "));
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  if (!table.notes.empty()) text += '\n';
  for (const std::string& note : table.notes) text += plain_line(note) + '\n';
  return text;
}

std::string to_markdown(const Table& table) {
  std::vector<Row> rows = padded_rows(table, escape_markdown);
  for (size_t index = 0; index < table.columns.size(); ++index) {
    if (table.columns[index].numeric) rows[1][index].back() = ':';
  }
  std::string text;
  for (const Row& row : rows) text += fmt::format("| {} |\n", fmt::join(row, " | "));
  if (!table.notes.empty()) text += '\n';
  for (const std::string& note : table.notes) text += fmt::format("- {}\n", escape_markdown(note));
  return text;
}

std::string to_csv(const Table& table) {
  const auto title = [](const std::string& cell, bool, const auto&) { return escape_csv(cell); };
  const auto field = [](const std::string& cell, bool numeric, const auto&) {
    return numeric ? cell : escape_csv(cell);
  };
  std::string text = joined_cells(table, titles_of(table), ",", title) + '\n';
  for (const Row& row : table.rows) text += joined_cells(table, row, ",", field) + '\n';
  return text;
}

std::string to_html(const Table& table) {
  const auto row_of = [&](const Row& row, std::optional<size_t> number) {
    const auto element = [&](const std::string& cell, bool numeric, const Table::Style& style) {
      return fmt::format("<{0}{1}>{2}</{0}>", number ? "td" : "th",
                         numeric ? R"( class="number")" : "", html_cell(cell, style));
    };
    return "<tr>" + joined_cells(table, row, "", element, number) + "</tr>\n";
  };
  std::string html = R"(<div class="scroll"><table><thead>)" + row_of(titles_of(table), {});
  html += "</thead><tbody>\n";
  for (size_t row = 0; row < table.rows.size(); ++row) html += row_of(table.rows[row], row);
  html += "</tbody></table></div>\n";
  return html + notes_to_html(table.notes);
}

std::string notes_to_html(const std::vector<std::string>& notes) {
  if (notes.empty()) return "";
  std::string html = R"(<ul class="notes">)";
  for (const std::string& note : notes) html += fmt::format("<li>{}</li>\n", escape_xml(note));
  return html + "</ul>\n";
}

std::string to_tabular(const Table& table) {
  std::string alignment;
  for (const Table::Column& column : table.columns) alignment += column.numeric ? 'r' : 'l';
  std::string body;
  for (size_t row = 0; row < table.rows.size(); ++row) {
    body += joined_cells(table, table.rows[row], " & ", latex_cell, row) + " \\\\\n";
  }
  const auto title = [](const std::string& cell, bool, const auto&) { return escape_latex(cell); };
  return fmt::format(R"(\begin{{tabular}}{{{}}}
\toprule
{} \\
\midrule
{}\bottomrule
\end{{tabular}})",
                     alignment, joined_cells(table, titles_of(table), " & ", title), body);
}

std::string to_latex(const Table& table, const std::string& caption, const std::string& label) {
  std::string notes;
  for (const std::string& note : table.notes) notes += escape_latex(note) + "\\par\n";
  if (!notes.empty()) {
    notes = fmt::format(R"(\par\smallskip
\begin{{minipage}}{{\linewidth}}\footnotesize\raggedright
{}\end{{minipage}}
)",
                        notes);
  }
  return fmt::format(R"(\begin{{table*}}
\centering
\caption{{{}}}{}
\smallskip
\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{%
{}}}
{}\end{{table*}}
)",
                     escape_latex(caption), label.empty() ? "" : R"(\label{)" + label + "}",
                     to_tabular(table), notes);
}

std::string number_cell(std::optional<double> value) {
  return value ? fmt::format("{}", *value) : "";
}

std::string interval_cell(double low, double high, int decimals) {
  return fmt::format("[{0:+.{2}f}, {1:+.{2}f}]", low, high, decimals);
}

std::string p_cell(double p) { return p < 1e-4 ? "<0.0001" : fmt::format("{:.4f}", p); }

}  // namespace attnlab::report
