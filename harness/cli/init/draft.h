#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "adapters/base/toml_table.h"

namespace samesink {

/// A spec that is still being guessed at.
struct Draft {
  struct Source {
    std::string file;
    std::string mode = "batch";
    std::string dir;
    std::vector<std::string> key;
    std::string order_by;
    std::size_t batches = 1;
    std::size_t records = 0;
    std::vector<std::string> also_read;
  };
  struct Sink {
    std::string name;
    std::string type;
    std::string path;
    std::vector<std::string> exclude;
    std::vector<std::string> ignore;
  };

  Command command;
  bool is_shell_line = false;
  std::optional<Source> source;
  std::vector<Sink> sinks;
  std::vector<std::string> folders;  ///< Sinks that the command found already made, as shell words.
  std::vector<std::string> checkpoints;
};

/// As a spec, with a comment on each guess.
[[nodiscard]] std::string text_of(const Draft& draft);

}  // namespace samesink
