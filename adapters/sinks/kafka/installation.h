#pragma once

#include <filesystem>

namespace samesink::kafka {

struct Installation {
  std::filesystem::path java;
  std::filesystem::path jars;  ///< The folder that holds them.
};

/// In KAFKA_HOME, or else in samesink's cache. Throws a UserError that says how to get what is missing.
[[nodiscard]] Installation find_installation();

}  // namespace samesink::kafka
