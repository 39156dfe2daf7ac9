#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "adapters/sources/source.h"

// Between a file's bytes and the text that is cut into records: gzip, UTF-16 and Parquet, each known by its first
// bytes.

namespace samesink {

/// An input with its `bytes` and `packaging`, and no framing yet. Throws a UserError for a file that is damaged, or
/// in a format that cannot be cut into records.
[[nodiscard]] Input unpack(const SourceSpec& spec, std::string bytes);

/// The bytes of the file whose text is `pieces`, one after the other. In `log` mode, those for the first few pieces
/// are the start of those for all.
[[nodiscard]] std::string pack(const SourceSpec& spec, const Packaging& packaging,
                               const std::vector<std::string_view>& pieces);

}  // namespace samesink
