#include "harness/machine/environment.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>
#include <filesystem>

#include "adapters/os/files.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

std::string faketime_library() {
  for (const char* folder : {"/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib", "/usr/local/lib"}) {
    if (std::string path = fmt::format("{}/faketime/libfaketime.so.1", folder); ::access(path.c_str(), R_OK) == 0) {
      return path;
    }
  }
  return {};
}

/// A static program loads no library, and Go's runtime asks the kernel for the time by itself.
bool bypasses_libc_clock(const std::string& program) {
  constexpr std::size_t kHeaders = 8192;
  const UniqueFd file(::open(program.c_str(), O_RDONLY | O_CLOEXEC));
  const std::string head = file.valid() ? read_at(file.get(), 0, kHeaders) : "";
  Elf64_Ehdr header{};
  head.copy(reinterpret_cast<char*>(&header), sizeof header);
  bool dynamic = false;
  for (std::size_t at = header.e_phoff, left = header.e_phnum; left > 0 && at + sizeof(Elf64_Phdr) <= head.size();
       --left, at += sizeof(Elf64_Phdr)) {
    Elf64_Phdr segment{};
    std::memcpy(&segment, head.data() + at, sizeof segment);
    dynamic = dynamic || segment.p_type == PT_INTERP;
  }
  const std::string_view go_note("\x04\0\0\0Go\0\0", 8);
  return file.valid() && (!dynamic || head.find(go_note) != std::string::npos);
}

void append_to(Environment& environment, const std::string& name, const char* separator, const std::string& value) {
  std::string& list = environment[name];
  list += (list.empty() ? "" : separator) + value;
}

}  // namespace

Environment pipeline_environment(const Spec& spec, const Layout& layout,
                                 const std::vector<std::unique_ptr<Sink>>& sinks) {
  Environment environment = current_environment();
  const bool private_home = !spec.workspace.real_home;
  std::erase_if(environment, [&](const auto& variable) {
    const std::string& name = variable.first;
    return name.starts_with("PG") || name == "OLDPWD" ||
           (private_home && name.starts_with("XDG_") && name.ends_with("_HOME"));
  });
  if (private_home) {
    // Packages from `pip install --user` are part of the machine, not state.
    if (const std::string packages = environment["HOME"] + "/.local";
        ::access((packages + "/lib").c_str(), X_OK) == 0) {
      environment.emplace("PYTHONUSERBASE", packages);
    }
    environment["HOME"] = layout.home();
  }
  environment["TMPDIR"] = layout.tmp();
  environment["PWD"] = layout.seen(layout.work());
  for (const auto& [name, value] : spec.pipeline.env) {
    environment[name] = value;
  }
  for (const auto& sink : sinks) {
    for (const auto& [name, value] : sink->environment()) {
      environment[name] = value;
    }
  }
  if (spec.any_sink(&SinkType::Traits::server)) {
    environment.emplace("no_proxy", environment["NO_PROXY"]);
    append_to(environment, "no_proxy", ",", "127.0.0.1");
    append_to(environment, "NO_PROXY", ",", "127.0.0.1");
  }
  return environment;
}

void shift_clock(Environment& environment) {
  append_to(environment, "LD_PRELOAD", ":", faketime_library());
  environment["FAKETIME"] = "+1d";
  // Files keep their real times, so that yesterday's look a day old; timeouts keep the real monotonic clock.
  environment["NO_FAKE_STAT"] = "1";
  environment["FAKETIME_DONT_FAKE_MONOTONIC"] = "1";
  environment["FAKETIME_FORCE_MONOTONIC_FIX"] = "0";
}

std::string why_clock_cannot_shift(const std::set<std::string>& programs) {
  if (faketime_library().empty()) {
    return "libfaketime is not installed (the Debian package is libfaketime)";
  }
  for (const std::string& program : programs) {
    if (bypasses_libc_clock(program)) {
      return fmt::format("libfaketime cannot shift the clock of {}, a static or Go program",
                         fs::path(program).filename().string());
    }
  }
  return {};
}

}  // namespace samesink
