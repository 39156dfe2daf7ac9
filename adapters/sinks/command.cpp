#include <fmt/core.h>

#include "adapters/base/text.h"
#include "adapters/sinks/files_text.h"
#include "adapters/sinks/sink.h"

namespace samesink {
namespace {

struct Commands {
  Command dump;
  std::optional<Command> reset;
};

std::string failure_of(const Command& command, const ProgramResult& result) {
  constexpr std::size_t kLongestQuote = 500;
  std::string_view errors = trim(result.errors);
  errors.remove_prefix(errors.size() - std::min(errors.size(), kLongestQuote));
  return fmt::format("`{}` exited with {}{}{}", command.text, result.exit_code, errors.empty() ? "" : ": ", errors);
}

class CommandSink : public Sink {
 public:
  CommandSink(const SinkSpec& spec, const Commands& commands, SinkContext context)
      : spec_(spec), commands_(commands), context_(std::move(context)) {}

  Snapshot snapshot() override {
    constexpr int kNotExecutable = 126;
    constexpr int kNotFound = 127;
    const ProgramResult result = context_.run(commands_.dump);
    if (result.exit_code == kNotExecutable || result.exit_code == kNotFound) {
      throw UserError(fmt::format("cannot dump sink {}: {}", spec_.name, failure_of(commands_.dump, result)),
                      "dump starts in a copy of the pipeline's folder, with the pipeline's environment");
    }
    Snapshot snapshot;
    if (result.exit_code == 0) {
      add_json_lines(result.output, snapshot.tables["dump"]);
    } else {
      snapshot.unreadable[""] = failure_of(commands_.dump, result);
    }
    return snapshot;
  }

  void reset() override {
    if (!commands_.reset) {
      return;
    }
    if (const ProgramResult result = context_.run(*commands_.reset); result.exit_code != 0) {
      throw UserError(fmt::format("cannot reset sink {}: {}", spec_.name, failure_of(*commands_.reset, result)),
                      "reset must succeed on a store that is already empty, too");
    }
  }

 private:
  const SinkSpec& spec_;
  const Commands& commands_;
  SinkContext context_;
};

class CommandType : public SinkType {
 public:
  CommandType(SinkSpec spec, Commands commands) : SinkType(std::move(spec)), commands_(std::move(commands)) {}

  [[nodiscard]] Traits traits() const override {
    return {.external = commands_.reset.has_value(), .runs_commands = true};
  }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<CommandSink>(spec(), commands_, context);
  }

 private:
  Commands commands_;
};

}  // namespace

std::unique_ptr<SinkType> read_command_sink(const std::string& name, const TomlTable& table) {
  SinkSpec spec = read_sink_spec(name, table, {"dump", "reset"});
  if (!table.has("dump")) {
    table.fail("dump", "is missing", "give a command that prints the store's content as JSON Lines");
  }
  return std::make_unique<CommandType>(std::move(spec), Commands{*table.command("dump"), table.command("reset")});
}

}  // namespace samesink
