#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "adapters/sinks/sink.h"
#include "adapters/sources/modes/mode.h"
#include "scenarios/action.h"
#include "scenarios/fairness.h"
#include "scenarios/fault.h"
#include "scenarios/symptom.h"

namespace samesink {

inline constexpr const char* kSpecName = "samesink.toml";

/// Beside the spec, unless `--out` says otherwise.
inline constexpr const char* kOutName = ".samesink";

struct PipelineSpec {
  Command run;
  std::optional<Command> setup;
  std::optional<Command> settle;
  std::optional<Command> beside;
  bool service = false;
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  std::size_t retries = 3;
  std::chrono::milliseconds retry_delay{0};
  std::chrono::milliseconds grace = std::chrono::seconds(2);  ///< From SIGTERM to SIGKILL.
  std::optional<std::chrono::milliseconds> until_idle;
  std::vector<int> ok_exit_codes = {0};
  Environment env;

  /// Requires that the spec has it.
  [[nodiscard]] const Command& command(Program program) const {
    return program == Program::kPipeline ? run : (program == Program::kSettle ? settle : beside).value();
  }
};

struct WorkspaceSpec {
  std::vector<std::string> share = {".git", ".venv", "venv", "node_modules"};
  std::vector<std::string> fresh;
  std::vector<std::string> writable;  ///< Absolute, with no link in them.
  std::vector<std::string> connect;
  bool real_home = false;
  bool mount = false;
};

struct Assertion {
  std::string name;
  std::string sink;
  std::string query;
  std::optional<Command> run;
  bool always = false;  ///< It must hold whenever a reader could look, and not only at the end.
};

struct Acceptance {
  Fault fault = Fault::kKill;
  std::optional<Symptom> symptom;
  std::string effect;  ///< A glob over labels; empty for any.
  std::string reason;
  std::string entry;  ///< How reports name it.
};

struct Spec {
  std::filesystem::path file;     ///< As the user would type it.
  std::filesystem::path project;  ///< Its folder: absolute, with no link in it.
  PipelineSpec pipeline;
  std::vector<SourceSpec> sources;
  std::vector<std::unique_ptr<SinkType>> sinks;
  WorkspaceSpec workspace;
  std::vector<Fault> faults = default_faults();
  Fairness fairness;
  std::vector<Assertion> assertions;
  std::vector<Acceptance> acceptances;

  /// `sinks.size()` if there is none of that name.
  [[nodiscard]] std::size_t sink_index(const std::string& name) const;
  /// Requires that there is one.
  [[nodiscard]] const SinkType& sink(const std::string& name) const { return *sinks.at(sink_index(name)); }
  [[nodiscard]] bool any_sink(bool SinkType::Traits::* trait) const;
  /// Whether what a reader could see during a step is judged.
  [[nodiscard]] bool has_readers() const;
  [[nodiscard]] bool has_addresses() const;
  [[nodiscard]] bool any_source(SourceMode mode) const;
};

/// `where` is a spec or the folder that holds one. Throws a UserError with file, line, cause and a hint.
[[nodiscard]] Spec load_spec(const std::filesystem::path& where);
[[nodiscard]] Spec read_spec(const TomlTable& file, const std::filesystem::path& path);

/// The spec in the folder of `file`, or in the nearest one above it.
[[nodiscard]] std::optional<std::filesystem::path> nearest_spec(const std::filesystem::path& file);

[[nodiscard]] std::shared_ptr<const Dataset> load_dataset(const Spec& spec);

}  // namespace samesink
