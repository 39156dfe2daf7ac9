#pragma once

#include <map>
#include <string>
#include <vector>

#include "adapters/sinks/postgres/connection.h"

namespace samesink::postgres {

struct Column {
  std::string name;
  bool in_key = false;
  bool generated = false;
  std::string sequence;  ///< Its own, if it has one.
  bool is_text = false;
  bool is_array = false;
  std::string type;
};

struct Layout {
  std::string quoted_name;
  bool partitioned = false;
  std::vector<Column> columns;
};

/// Of every table, by the name that users know it by.
[[nodiscard]] std::map<std::string, Layout> read_layouts(Connection& connection);

}  // namespace samesink::postgres
