#include <attnlab/text/parquet/module.h>
#include <fmt/format.h>
#include <parquet/column_scanner.h>
#include <parquet/file_reader.h>

#include <memory>
#include <stdexcept>

namespace attnlab::text {
namespace {

using parquet::Type;

/// Dates and decimals are stored as numbers too, but do not read as those.
bool is_plain(const parquet::ColumnDescriptor& column) {
  const parquet::LogicalType& meaning = *column.logical_type();
  return column.max_repetition_level() == 0 && column.physical_type() != Type::INT96 &&
         column.physical_type() != Type::FIXED_LEN_BYTE_ARRAY &&
         (meaning.is_none() || meaning.is_string() || meaning.is_enum() || meaning.is_int() ||
          meaning.is_JSON() || meaning.is_null());
}

template <typename Stored>
std::string next_value(parquet::Scanner& scanner) {
  typename Stored::c_type value{};
  bool is_null = false;
  if (!static_cast<parquet::TypedScanner<Stored>&>(scanner).NextValue(&value, &is_null)) {
    throw std::runtime_error("a column ends early");
  }
  if (is_null) return "";
  if constexpr (std::is_same_v<Stored, parquet::ByteArrayType>) {
    return parquet::ByteArrayToString(value);
  } else {
    return fmt::to_string(value);
  }
}

std::string next_cell(parquet::Scanner& scanner) {
  switch (scanner.descr()->physical_type()) {
    case Type::BOOLEAN:
      return next_value<parquet::BooleanType>(scanner);
    case Type::INT32:
      return next_value<parquet::Int32Type>(scanner);
    case Type::INT64:
      return next_value<parquet::Int64Type>(scanner);
    case Type::FLOAT:
      return next_value<parquet::FloatType>(scanner);
    case Type::DOUBLE:
      return next_value<parquet::DoubleType>(scanner);
    default:
      return next_value<parquet::ByteArrayType>(scanner);
  }
}

/// Holds one page of each column at a time.
class ScannedFile : public ParquetFile {
 public:
  explicit ScannedFile(const char* path) {
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_page_checksum_verification(true);
    file_ = parquet::ParquetFileReader::OpenFile(path, /*memory_map=*/false, properties);
    for (int column = 0; column < schema().num_columns(); ++column) {
      if (is_plain(*schema().Column(column))) plain_.push_back(column);
    }
  }

  std::vector<std::string> names() const override {
    std::vector<std::string> all;
    all.reserve(plain_.size());
    for (const int column : plain_) all.push_back(schema().Column(column)->path()->ToDotString());
    return all;
  }

  void start(const std::vector<size_t>& places) override {
    places_ = places;
    next_group_ = 0;
    rows_left_ = 0;
  }

  bool next(std::vector<std::string>& cells) override {
    while (rows_left_ <= 0) {
      if (next_group_ == file_->metadata()->num_row_groups()) return false;
      scanners_.clear();
      group_ = file_->RowGroup(next_group_++);
      rows_left_ = group_->metadata()->num_rows();
      for (const size_t place : places_) {
        scanners_.push_back(parquet::Scanner::Make(group_->Column(plain_.at(place))));
      }
    }
    --rows_left_;
    cells.clear();
    for (const auto& scanner : scanners_) cells.push_back(next_cell(*scanner));
    return true;
  }

 private:
  const parquet::SchemaDescriptor& schema() const { return *file_->metadata()->schema(); }

  std::unique_ptr<parquet::ParquetFileReader> file_;
  std::vector<int> plain_;
  std::vector<size_t> places_;
  std::shared_ptr<parquet::RowGroupReader> group_;
  std::vector<std::shared_ptr<parquet::Scanner>> scanners_;
  int next_group_ = 0;
  int64_t rows_left_ = 0;
};

}  // namespace
}  // namespace attnlab::text

attnlab::text::ParquetFile* attnlab_open_parquet(const char* path) {
  return new attnlab::text::ScannedFile(path);
}
