#include "adapters/sinks/duckdb_program.h"

#include <fmt/core.h>

#include "adapters/base/error.h"
#include "adapters/os/files.h"
#include "adapters/sinks/python/installation.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

python::Needs duckdb_needs() { return {"duckdb", "DuckDB", {"duckdb-cli *"}, {"duckdb-cli==2.0.1"}}; }

/// The program itself, since the package's script would start Python for each query.
std::optional<fs::path> fetched_duckdb() {
  if (const std::optional<fs::path> home = python::fetched(duckdb_needs())) {
    for (const fs::directory_entry& version : fs::directory_iterator(*home / "lib")) {
      return find_program("duckdb", version.path() / "site-packages/duckdb_cli");
    }
  }
  return std::nullopt;
}

}  // namespace

fs::path find_duckdb() {
  Environment environment = current_environment();
  const std::string chosen = environment["SAMESINK_DUCKDB"];
  std::optional<fs::path> program = find_program(chosen.empty() ? "duckdb" : chosen, environment["PATH"]);
  if (program = program || !chosen.empty() ? program : fetched_duckdb(); program) {
    return fs::absolute(*program);
  }
  throw UserError(chosen.empty() ? "reading Parquet, DuckDB or Delta needs the duckdb command, which is not on PATH"
                                 : fmt::format("SAMESINK_DUCKDB names {}, which is not a program", chosen),
                  "run `samesink fetch duckdb`, or install it and set SAMESINK_DUCKDB to it");
}

std::string fetch_duckdb() {
  const std::optional<fs::path> own = find_program("duckdb", current_environment()["PATH"]);
  return own ? "DuckDB is already in " + own->parent_path().string() : python::fetch(duckdb_needs());
}

ProgramResult run_duckdb_script(std::string_view script, const fs::path& folder, const std::string& database) {
  const UniqueFd input =
      memory_file(fmt::format("SET autoinstall_known_extensions = false; SET threads = 1;\n{}\n", script));
  return run_program({.argv = {find_duckdb(), "-batch", "-bail", "-init", "/dev/null",
                               database.empty() ? ":memory:" : folder / database},
                      .environment = {{"TZ", "UTC"}},
                      .directory = folder,
                      .input = input.get()});
}

}  // namespace samesink
