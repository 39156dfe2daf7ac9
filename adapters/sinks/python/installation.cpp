#include "adapters/sinks/python/installation.h"

#include <fmt/core.h>

#include <sstream>

#include "adapters/base/digest.h"
#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/os/cache.h"
#include "adapters/os/files.h"
#include "adapters/os/subprocess.h"
#include "adapters/sinks/python/scripts.h"

namespace samesink::python {
namespace {

namespace fs = std::filesystem;

// It is written last, so an interrupted fetch leaves none.
constexpr const char* kFinished = "requirements.txt";

fs::path cached_environment(const Needs& needs) {
  return cache_folder() / fmt::format("{}-{:08x}", needs.type, digest_of(join(needs.requirements, " ")).low >> 32U);
}

bool has_packages(const fs::path& python, const Needs& needs) {
  constexpr const char* kCheck =
      "import fnmatch, importlib.metadata as m, sys; "
      "sys.exit(not all(fnmatch.fnmatch(m.version(name), glob) for name, glob in map(str.split, sys.argv[1:])))";
  SpawnOptions options{.argv = {python, "-c", kCheck}, .directory = "/"};
  options.argv.insert(options.argv.end(), needs.accepted.begin(), needs.accepted.end());
  return run_program(options).exit_code == 0;
}

}  // namespace

std::optional<fs::path> fetched(const Needs& needs) {
  // A check must work for a user who has no home, and so no cache.
  Environment variables = current_environment();
  if (variables["HOME"].empty() && !variables["XDG_CACHE_HOME"].starts_with('/')) {
    return std::nullopt;
  }
  const fs::path home = cached_environment(needs);
  std::error_code unreadable;
  const bool is_whole = fs::exists(home / kFinished, unreadable) && fs::exists(home / "bin/python", unreadable);
  return is_whole ? std::optional(home) : std::nullopt;
}

std::optional<fs::path> find_python(const Needs& needs) {
  if (const std::optional<fs::path> home = fetched(needs)) {
    return *home / "bin/python";
  }
  std::istringstream folders(current_environment()["PATH"]);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (const auto python = find_program("python3", folder); python && has_packages(fs::absolute(*python), needs)) {
      return fs::absolute(*python);
    }
  }
  return std::nullopt;
}

Installation install(const Needs& needs, const fs::path& scratch) {
  const std::optional<fs::path> python = find_python(needs);
  if (!python) {
    throw UserError(
        fmt::format("a sink of type {} needs {}, which is neither in samesink's cache nor in a python3 on PATH",
                    needs.type, needs.name),
        fmt::format("run `samesink fetch {}`", needs.type));
  }
  for (const Script& script : all_scripts()) {
    write_file(scratch / script.name, script.text);
  }
  return {needs.name, *python, scratch / (needs.type + "_sink.py")};
}

std::string fetch(const Needs& needs) {
  if (const std::optional<fs::path> python = find_python(needs)) {
    return fmt::format("{} is already in {}", needs.name, python->parent_path().parent_path().string());
  }
  const fs::path home = cached_environment(needs);
  std::vector<std::string> pip = {home / "bin/python", "-m", "pip", "install", "--quiet"};
  pip.insert(pip.end(), needs.requirements.begin(), needs.requirements.end());
  for (const std::vector<std::string>& argv : {{"python3", "-m", "venv", "--clear", home}, pip}) {
    if (const ProgramResult result = run_program({.argv = argv}, std::chrono::minutes(30)); result.exit_code != 0) {
      throw UserError(fmt::format("could not fetch {}", needs.name),
                      "it needs Python 3.11 or later with venv, and goes by your pip settings; it printed:\n" +
                          last_lines(result.output + result.errors));
    }
  }
  write_file(home / kFinished, join(needs.requirements, "\n") + "\n");
  return fmt::format("{} is now in {}", needs.name, home.string());
}

}  // namespace samesink::python
