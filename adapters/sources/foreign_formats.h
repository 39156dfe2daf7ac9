#pragma once

#include <string_view>

#include "adapters/sources/source.h"

// Files that cannot be cut into records are refused by the name of their format, not taken for lines.

namespace samesink {

/// Spreadsheets, archives, other compressions and columnar files.
void refuse_binary_format(const SourceSpec& spec, std::string_view bytes);

/// XML, HTML and YAML documents, and what is no text at all.
void refuse_text_format(const SourceSpec& spec, std::string_view text);

}  // namespace samesink
