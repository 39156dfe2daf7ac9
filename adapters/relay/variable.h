#pragma once

#include <optional>
#include <string>

#include "adapters/base/toml_table.h"

namespace samesink {

/// A sink's `env` key: the variable in which the pipeline finds the sink's URL. Required if there is no `usual` one.
[[nodiscard]] std::string read_url_variable(const TomlTable& table, const std::optional<std::string>& usual);

/// A sink's `password` key. One that is "${NAME}" as a whole is that variable's value.
[[nodiscard]] std::string read_password(const TomlTable& table);

/// 16 hexadecimal digits from the system's source of randomness, for a password or a name that is not chosen.
[[nodiscard]] std::string random_digits();
[[nodiscard]] inline std::string random_password() { return random_digits() + random_digits(); }

}  // namespace samesink
