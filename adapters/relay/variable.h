#pragma once

#include <optional>
#include <string>

#include "adapters/base/toml_table.h"

namespace samesink {

/// A sink's `env` key: the variable in which the pipeline finds the sink's URL. Required if there is no `usual` one.
[[nodiscard]] std::string read_url_variable(const TomlTable& table, const std::optional<std::string>& usual);

}  // namespace samesink
