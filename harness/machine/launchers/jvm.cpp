// A JVM is tuned for a long life, and a run is short. These options change only how it compiles and collects.
//
// They go before the job's own, which therefore win. JAVA_TOOL_OPTIONS would do as well, but the JVM announces it.

#include <algorithm>

#include "harness/machine/launchers/registry.h"
#include "harness/machine/tracer/start_stack.h"

namespace samesink {
namespace {

/// Whether any of the job's options, those in files included, could say `word`.
bool may_say(const Tracee& java, std::string_view word) {
  const auto may = [&](const std::string& text) {
    return text.starts_with('@') || text.find("-XX:Flags=") != std::string::npos ||
           text.find("-XX:VMOptionsFile=") != std::string::npos ||
           text.find(word, text.find("-XX:")) != std::string::npos;
  };
  auto environment = java.environment();
  return std::ranges::any_of(java.arguments(), may) || may(environment["JAVA_TOOL_OPTIONS"]) ||
         may(environment["JDK_JAVA_OPTIONS"]) || may(environment["_JAVA_OPTIONS"]);
}

class Jvm : public Launcher {
 public:
  [[nodiscard]] bool knows(const std::string& program) const override { return program.ends_with("/bin/java"); }

  [[nodiscard]] Listener learn(pid_t /*thread*/) override {
    return [](const Call&, const std::string&) {};
  }

  [[nodiscard]] std::optional<pid_t> start(pid_t thread, int /*variant*/) override {
    const Tracee java{thread};
    std::vector<std::string> options;
    // A JVM refuses to start with two collectors.
    for (const auto& [option, subject] : {std::pair("-XX:TieredStopAtLevel=1", "Tiered"),
                                          std::pair("-XX:+UseSerialGC", "GC"), std::pair("-XX:-UsePerfData", "Perf")}) {
      if (!may_say(java, subject)) {
        options.emplace_back(option);
      }
    }
    const std::optional<Registers> registers = Registers::of(thread);
    if (!registers || options.empty()) {
      return std::nullopt;
    }
    StartStack(java, *registers).insert_arguments(options);
    return thread;
  }
};

}  // namespace

std::unique_ptr<Launcher> jvm_launcher() { return std::make_unique<Jvm>(); }

}  // namespace samesink
