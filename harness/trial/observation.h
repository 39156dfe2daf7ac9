#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "harness/spec/spec.h"
#include "reports/report.h"

namespace samesink {

/// Everything that a trial is judged by, read once it has ended.
struct Observation {
  struct Part {
    std::string sink;
    Snapshot snapshot;
    CompareRules rules;
  };

  /// For each sink that is compared: its tables, then its queries' results if it has any.
  std::vector<Part> parts;
  std::vector<Difference> broken_assertions;
};

inline constexpr const char* kQueryFails = "its query fails: ";

using RunCommand = std::function<ProgramResult(const Command&)>;

[[nodiscard]] Observation observe(const Spec& spec, const std::vector<std::string>& source_columns,
                                  const std::vector<std::unique_ptr<Sink>>& sinks, const RunCommand& run);

/// How `now` differs from `clean`, and the assertions that only `now` breaks; the most telling first.
[[nodiscard]] std::vector<Difference> compare(const Observation& clean, const Observation& now,
                                              bool skip_expiring = false);

/// The tables that are compared.
[[nodiscard]] std::vector<TableCount> count_rows(const Observation& observation);

/// The names of every source's columns.
[[nodiscard]] std::vector<std::string> source_columns(const Spec& spec, const Dataset& data);

}  // namespace samesink
