#include <attnlab/text/records.h>
#include <corpus/helpers.h>

#ifdef ATTNLAB_PARQUET
#include <arrow/io/file.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>
#endif

namespace attnlab::corpus::parquet_tests {
namespace {

#ifdef ATTNLAB_PARQUET

void write_texts(parquet::RowGroupWriter& group, const Lines& texts) {
  auto& column = dynamic_cast<parquet::ByteArrayWriter&>(*group.NextColumn());
  for (const std::string& text : texts) {
    const int16_t level = text.empty() ? 1 : 2;  // A null within the struct, or a value.
    const parquet::ByteArray value(text);
    column.WriteBatch(1, &level, nullptr, &value);
  }
}

/// As Hugging Face has it: `id`, and `de` and `en` within `translation`. An empty text is a null.
void write_pairs(const std::filesystem::path& path, const Lines& german, const Lines& english) {
  using parquet::Repetition;
  using parquet::schema::GroupNode;
  using parquet::schema::PrimitiveNode;
  const auto text = [](const char* name) {
    return PrimitiveNode::Make(name, Repetition::OPTIONAL, parquet::LogicalType::String(),
                               parquet::Type::BYTE_ARRAY);
  };
  const auto schema = GroupNode::Make(
      "schema", Repetition::REQUIRED,
      {PrimitiveNode::Make("id", Repetition::REQUIRED, parquet::Type::INT64),
       GroupNode::Make("translation", Repetition::OPTIONAL, {text("de"), text("en")})});
  const auto file = parquet::ParquetFileWriter::Open(
      arrow::io::FileOutputStream::Open(path).ValueOrDie(),
      std::static_pointer_cast<GroupNode>(schema),
      parquet::WriterProperties::Builder().compression(parquet::Compression::SNAPPY)->build());
  constexpr int64_t group_rows = 300;
  for (int64_t start = 0; start < std::ssize(german); start += group_rows) {
    const int64_t end = std::min(start + group_rows, std::ssize(german));
    parquet::RowGroupWriter& group = *file->AppendRowGroup();
    auto& ids = dynamic_cast<parquet::Int64Writer&>(*group.NextColumn());
    for (int64_t id = start; id < end; ++id) ids.WriteBatch(1, nullptr, nullptr, &id);
    write_texts(group, {german.begin() + start, german.begin() + end});
    write_texts(group, {english.begin() + start, english.begin() + end});
  }
  file->Close();
}

TEST_CASE("Parquet's shards, row groups, structs and nulls give their pairs in order") {
  const TempFolder folder;
  Lines german;
  Lines english;
  for (int row = 0; row < 700; ++row) {
    german.push_back(row % 9 == 4 ? "" : fmt::format("größer als {}", row));
    english.push_back(fmt::format("more than {}", row));
  }
  write_pairs(folder / "train-0.parquet", german, english);
  write_pairs(folder / "train-1", {"zwei\nZeilen"}, {"two lines"});
  german.emplace_back("zwei Zeilen");
  english.emplace_back("two lines");
  const ParallelText named = load_train(files_in(
      folder, "{file: 'train-*', source_column: translation.en, target_column: translation.de}"));
  CHECK((named.sources == english && named.targets() == german));
  const ParallelText usual =
      load_dev(files_in(folder, "{file: 'train-*', source_column: translation.de}"));
  CHECK((usual.sources == german && usual.targets() == english));
  CHECK(load_dev(files_in(folder, "{file: train-0.parquet, source_column: id, target_column: 3}"))
            .sources.back() == "699");
}

TEST_CASE("a Parquet file that lacks a column, or its end, is refused") {
  const TempFolder folder;
  write_pairs(folder / "a.parquet", {"ein Hund"}, {"a dog"});
  CHECK_THAT(refusal([&] { load_dev(files_in(folder, "{file: a.parquet, source_column: en}")); }),
             ContainsSubstring(R"(has "id", "translation.de", "translation.en")"));
  // Sorted languages tell no direction.
  CHECK_THAT(refusal([&] { load_dev(files_in(folder, "{file: a.parquet}")); }),
             ContainsSubstring("source_column"));
  folder.write("a.parquet", folder.read("a.parquet").substr(0, 60));
  CHECK_THAT(refusal([&] { load_dev(files_in(folder, "{file: a.parquet}")); }),
             ContainsSubstring("a.parquet: cannot read the file as Parquet"));
}

#else

TEST_CASE("a build without Parquet names the option that reads it") {
  const TempFolder folder;
  folder.write("a", "PAR1\x15");
  CHECK_THAT(refusal([&] { load_dev(files_in(folder, "{file: a}")); }),
             ContainsSubstring("ATTNLAB_PARQUET"));
}

#endif

}  // namespace
}  // namespace attnlab::corpus::parquet_tests
