#include "adapters/sources/packaging.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <memory>

#include "adapters/os/files.h"
#include "adapters/sources/foreign_formats.h"
#include "adapters/sources/framing.h"
#include "adapters/sources/gzip.h"
#include "adapters/sources/parquet.h"

namespace samesink {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

struct Recoded {
  std::string text;  ///< Up to the first invalid character, if there is one.
  bool is_whole = false;
};

Recoded recode(std::string_view text, const std::string& from, const std::string& to) {
  iconv_t converter = ::iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw_errno(fmt::format("cannot convert {} to {}", from, to));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> owner(converter, ::iconv_close);
  std::string result(text.size() * 2, '\0');
  char* in = const_cast<char*>(text.data());
  char* out = result.data();
  std::size_t unread = text.size();
  std::size_t room = result.size();
  ::iconv(converter, &in, &unread, &out, &room);
  result.resize(result.size() - room);
  return {std::move(result), unread == 0};
}

void decode_utf16(const SourceSpec& spec, Input& input) {
  input.packaging.encoding = input.bytes.starts_with("\xFF\xFE") ? "UTF-16LE" : "UTF-16BE";
  Recoded decoded = recode(input.bytes, input.packaging.encoding, "UTF-8");
  if (!decoded.is_whole) {
    throw UserError(Location{spec.file, static_cast<int>(std::ranges::count(decoded.text, '\n') + 1)},
                    "the file starts as UTF-16, but this line is not valid UTF-16", "save it again, or as UTF-8");
  }
  input.bytes = std::move(decoded.text);
}

std::string encode_utf16(const SourceSpec& spec, std::string_view text, const std::string& encoding) {
  Recoded encoded = recode(text, "UTF-8", encoding);
  if (!encoded.is_whole) {
    throw UserError(
        fmt::format("a saved record is not Unicode, so it cannot be delivered as UTF-16 like {}", spec.file),
        "find the fault again with today's source, and keep that scenario");
  }
  return std::move(encoded.text);
}

std::string gunzip_source(const SourceSpec& spec, std::string_view bytes) {
  std::optional<std::string> text;
  try {
    text = gunzip(bytes);
  } catch (const UserError&) {
    spec.table.fail("file", fmt::format("names {}, which unpacks to more than {} GiB", spec.file, kLargestSink >> 30),
                    "check with a sample of it");
  }
  if (!text) {
    throw UserError(Location{spec.file}, "the file is gzipped, and is damaged or cut short",
                    "cut a sample before compressing it: zcat FILE | head | gzip");
  }
  return std::move(*text);
}

}  // namespace

Input unpack(const SourceSpec& spec, std::string bytes) {
  Input input{.name = spec.name, .bytes = std::move(bytes)};
  if (input.bytes.starts_with("\x1F\x8B")) {
    input.bytes = gunzip_source(spec, input.bytes);
    input.packaging.gzipped = true;
  }
  if (is_parquet(spec, input.bytes)) {
    input.bytes = parquet_as_text(spec, input.bytes);
    input.packaging.parquet = true;
    return input;
  }
  refuse_binary_format(spec, input.bytes);
  if (input.bytes.starts_with("\xFF\xFE") || input.bytes.starts_with("\xFE\xFF")) {
    decode_utf16(spec, input);
  }
  refuse_text_format(spec, input.bytes);
  return input;
}

std::string pack(const SourceSpec& spec, const Packaging& packaging, const std::vector<std::string_view>& pieces) {
  // A gzipped log grows as `gzip >>` makes it grow: by whole members. The first is there even if it is empty,
  // since no bytes at all would be no gzip file.
  const bool by_piece = packaging.gzipped && spec.mode == SourceMode::kLog;
  std::vector<std::string> parts(1);
  for (const std::string_view& piece : pieces) {
    (by_piece && !piece.empty() && &piece != pieces.data() ? parts.emplace_back() : parts.back()) += piece;
  }
  if (packaging.parquet) {
    parts.front() = text_as_parquet(spec, parts.front());
  } else if (!packaging.encoding.empty()) {
    if (!parts.front().starts_with(kUtf8Mark)) {
      parts.front() = std::string(kUtf8Mark) + parts.front();
    }
    for (std::string& part : parts) {
      part = encode_utf16(spec, part, packaging.encoding);
    }
  }
  return packaging.gzipped ? gzip_members(parts) : std::move(parts.front());
}

}  // namespace samesink
