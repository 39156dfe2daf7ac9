#pragma once

#include <vector>

namespace samesink::python {

struct Script {
  const char* name;
  const char* text;
};

/// The files of scripts/.
[[nodiscard]] std::vector<Script> all_scripts();

}  // namespace samesink::python
