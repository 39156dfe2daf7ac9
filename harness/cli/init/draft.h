#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/spec/spec.h"

namespace samesink {

/// A spec that is still being guessed at.
struct Draft {
  using Names = std::set<std::string>;

  struct Source {
    std::string file;
    std::string mode = "batch";
    std::string dir;
    std::string into;
    std::vector<std::string> key;
    std::string order_by;
    std::size_t batches = 1;
    std::string batch_by;
    std::size_t records = 0;
    std::vector<std::string> also_read;
  };
  struct Sink {
    std::string name;
    std::string type;
    std::string path;
    std::string catalog;
    bool keep = false;
    bool compare = true;
    std::string env;
    std::string guessed_from;  ///< A variable that is not set, whose name alone gave the type.
    std::string address;
    std::string database;
    std::string user;
    std::string password;
    Names buckets;
    Names queues;
    Names streams;
    Names topics;
    Names exclude;
    Names ignore;
  };

  Command command;
  bool is_shell_line = false;
  std::vector<std::string> setup;  ///< Shell lines.
  std::chrono::seconds timeout{};  ///< Zero for the default, as is the next.
  std::chrono::seconds until_idle{};
  std::optional<Source> source;
  std::vector<Sink> sinks;
  Names fresh;         ///< Globs.
  Names unstable;      ///< Tables that differ between two clean runs, whatever is ignored.
  Names not_compared;  ///< Files that it writes and that are in no sink.

  /// `name` is made fit for a sink, and unlike the others'.
  Sink& add_sink(std::string name, const std::string& type);
  /// Requires that there is one.
  [[nodiscard]] Sink& sink_named(const std::string& name);
  /// Null if there is none.
  [[nodiscard]] Sink* sink_of_type(const std::string& type);
};

/// As a spec, with a comment on each guess.
[[nodiscard]] std::string text_of(const Draft& draft);

/// As `samesink run` would read that text here. A draft with no sink yet gets one that stays empty.
[[nodiscard]] Spec spec_of(Draft draft);

/// The first of `globs` that matches none of `spared`, or else a glob for `name` alone.
[[nodiscard]] std::string glob_sparing(const Draft::Names& spared, const std::string& name,
                                       const std::vector<std::string>& globs);

}  // namespace samesink
