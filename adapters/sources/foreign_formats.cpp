#include "adapters/sources/foreign_formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "adapters/base/text.h"
#include "adapters/sources/csv.h"
#include "adapters/sources/framing.h"

namespace samesink {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSaveSheet = "save the sheet as CSV";
constexpr std::string_view kUnpack = "unpack it, or compress the one file with gzip";
constexpr std::string_view kConvert = "convert it to Parquet, JSON Lines or CSV";
constexpr std::string_view kSaveAsUtf8 = "save it as UTF-8";

struct Signature {
  std::string_view magic;
  std::string_view format;
  std::string_view remedy;
  std::string_view holds = {};  ///< Found anywhere in the file.
  std::size_t offset = 0;
};

constexpr std::array kSignatures = {
    Signature{"PK\3\4", "an Excel spreadsheet (xlsx)", kSaveSheet, "xl/workbook."},
    Signature{"PK\3\4", "an OpenDocument spreadsheet (ods)", kSaveSheet, "opendocument.spreadsheet"},
    Signature{"PK\3\4", "a zip archive", kUnpack},
    Signature{"\xD0\xCF\x11\xE0", "an Excel spreadsheet (xls) or another Office file", kSaveSheet},
    Signature{"ustar", "a tar archive", kUnpack, "\0"sv, 257},
    Signature{"1AY&SY", "compressed with bzip2", kUnpack, "BZh", 4},
    Signature{"\3757zXZ", "compressed with xz", kUnpack},
    Signature{"7z\xBC\xAF", "a 7-Zip archive", kUnpack},
    Signature{"\x28\xB5\x2F\xFD", "compressed with zstd", kUnpack},
    Signature{"\x04\x22\x4D\x18", "compressed with LZ4", kUnpack},
    Signature{"sNaPpY", "compressed with Snappy", kUnpack, "\0"sv, 4},
    Signature{"\x1F\x8B", "gzipped twice", "unpack it once"},
    Signature{"Obj\1", "Avro", kConvert},
    Signature{"ORC", "ORC", kConvert, "\3ORC"},
    Signature{"ARROW1\0"sv, "Arrow (Feather)", kConvert},
    Signature{"SQLite format 3\0"sv, "a SQLite database", "export one table as CSV or JSON"},
    Signature{"%PDF-", "a PDF document", kConvert},
    Signature{"\xFF\xFE\0\0"sv, "UTF-32", kSaveAsUtf8},
    Signature{"\0\0\xFE\xFF"sv, "UTF-32", kSaveAsUtf8},
};

[[noreturn]] void refuse_format(const SourceSpec& spec, std::string_view format, std::string_view remedy) {
  throw UserError(
      Location{spec.file}, fmt::format("the file is {}, which samesink cannot cut into records", format),
      fmt::format("{}; or leave the source out of the spec, and check the faults that need no records", remedy));
}

/// A log whose every line is an element of its own is no document, and its lines are its records.
bool is_xml_document(std::string_view text) {
  if (text.starts_with("<?xml")) {
    return text.find("\n<?xml") == std::string_view::npos;
  }
  if (text.starts_with("<!")) {
    return text.ends_with('>');
  }
  if (text.size() < 2 || text[0] != '<' || std::isalpha(static_cast<unsigned char>(text[1])) == 0) {
    return false;
  }
  const std::string closing = fmt::format("</{}>", text.substr(1, text.find_first_of(" \t\r\n>") - 1));
  const std::string_view first_line = text.substr(0, end_of_line(text, 0));
  return text.find(closing) != std::string_view::npos &&
         (first_line == text || !(trim(first_line).ends_with(closing) || trim(first_line).ends_with("/>")));
}

}  // namespace

void refuse_binary_format(const SourceSpec& spec, std::string_view bytes) {
  for (const Signature& signature : kSignatures) {
    if (bytes.substr(std::min(signature.offset, bytes.size())).starts_with(signature.magic) &&
        bytes.find(signature.holds) != std::string_view::npos) {
      refuse_format(spec, signature.format, signature.remedy);
    }
  }
}

void refuse_text_format(const SourceSpec& spec, std::string_view text) {
  constexpr std::size_t kSniffed = 64;
  text = trim(text.substr(bom_size(text)));
  const std::string start = lower_case(text.substr(0, kSniffed));
  if (std::ranges::count(start, '\0') > 1) {
    throw UserError(Location{spec.file, 1},
                    "the file holds NUL bytes: it is not text, or is UTF-16 with no byte order mark",
                    "save it as JSON Lines, a JSON array, CSV or TSV, in UTF-8");
  }
  if (start.starts_with("```") && !spec.footer_rows) {
    throw UserError(Location{spec.file, 1}, "the file is a Markdown code block",
                    "remove the lines of ``` around its text");
  }
  if (is_xml_document(text)) {
    const bool is_page = any_glob_matches({"<!doctype html*", "<html*", "<table*"}, start);
    refuse_format(spec, is_page ? "HTML" : "XML", "convert it to JSON Lines or CSV");
  }
  const std::string extension = format_extension(spec);
  if ((extension == ".yaml" || extension == ".yml") && !start.starts_with('[') && !start.starts_with('{') &&
      text.find("\n ") != std::string_view::npos) {
    refuse_format(spec, "YAML", "convert it to JSON");
  }
}

}  // namespace samesink
