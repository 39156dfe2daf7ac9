#include "harness/cli/init/tools.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/os/files.h"

namespace samesink {

std::vector<std::string> files_of_tools(const FilesLeft& left) {
  std::vector<std::string> globs = {"*__pycache__/*"};
  for (const auto& file : left) {
    const std::string& name = file.first;
    // Each marker is a file that only its tool writes, and the globs start from the folder that it is in.
    const auto mark = [&](const std::string& marker, std::initializer_list<const char*> beside) {
      if (const std::size_t at = ("/" + name).rfind("/" + marker);
          at != std::string::npos && at + marker.size() == name.size()) {
        std::ranges::for_each(beside,
                              [&](const char* glob) { globs.push_back(glob_escape(name.substr(0, at)) + glob); });
      }
    };
    mark("target/manifest.json", {"target/*", "logs/*"});
    mark("airflow.cfg", {"airflow.cfg", "airflow.db*", "logs/*", "*.generated", "webserver_config.py"});
    mark("trace.pickle", {"trace.pickle", "state.json", "schemas/*", "normalize/*", "load/*"});
    mark("derby.log", {"derby.log", "metastore_db/*"});
    mark("offsets/0", {"offsets/*", "commits/*", "sources/*", "state/*", "metadata"});
  }
  return globs;
}

std::vector<std::string> tables_of_tools(const Snapshot& snapshot) {
  std::vector<std::string> globs;
  for (const auto& table : snapshot.tables) {
    // dlt's staging dataset holds whichever load came last.
    if (constexpr std::string_view kMarker = "_dlt_version";
        table.first.ends_with("_staging." + std::string(kMarker))) {
      globs.push_back(glob_escape(table.first.substr(0, table.first.size() - kMarker.size())) + "*");
    }
  }
  return globs;
}

std::vector<Draft> other_setups(const Watch& failed, const Draft& draft) {
  std::vector<std::string> clients;
  for (const std::string& file : failed.paths_of(Op::kCreate)) {
    if (any_glob_matches({"*.db", "*.sqlite", "*.sqlite3"}, file) && !any_glob_matches({"~*", "/*", "$*"}, file)) {
      clients.push_back("sqlite3 -bail " + shell_quote(file));
    }
  }
  if (std::ranges::count(draft.sinks, "postgres", &Draft::Sink::type) == 1) {
    clients.emplace_back("psql -Xq -v ON_ERROR_STOP=1");
  }
  if (std::ranges::count(draft.sinks, "mysql", &Draft::Sink::type) == 1) {
    clients.emplace_back(R"(mysql --no-defaults -u "$MYSQL_USER" "$MYSQL_DATABASE")");
  }
  std::vector<Draft> drafts;
  const Servers& servers = failed.single().servers;
  const Draft::Names read = failed.paths_of(Op::kRead);
  for (const auto& original : servers.project.originals()) {
    const std::string& file = original.first;
    if (file.ends_with(".sql") && !read.contains(file) &&
        lower_case(try_read_file(servers.spec.project / file).value_or("")).find("create table") != std::string::npos) {
      for (const std::string& client : clients) {
        drafts.emplace_back(draft).setup.push_back(fmt::format("{} < {}", client, shell_quote(file)));
      }
    }
  }
  // Each trial has its own Airflow home, with no database in it.
  const std::string& text = draft.command.text;
  if (const std::size_t end = text.find(" dags test "); end != std::string::npos && draft.setup.empty()) {
    drafts.emplace_back(draft).setup.push_back(text.substr(0, end) + " db migrate");
  }
  return drafts;
}

std::optional<Draft> with_duckdb_files(const Watch& watch, Draft draft) {
  const auto is_of_tool = [](const std::string& file) {
    return any_glob_matches({"*target/manifest.json", "~/.dlt/*"}, file);
  };
  if (!draft.setup.empty() || std::ranges::none_of(watch.paths_of(Op::kWrite), is_of_tool)) {
    return std::nullopt;
  }
  for (const Draft::Sink& sink : draft.sinks) {
    if (sink.type == "duckdb" && !sink.keep) {
      draft.setup.push_back(fmt::format("duckdb {} CHECKPOINT", shell_quote(sink.path)));
    }
  }
  return draft.setup.empty() ? std::nullopt : std::optional(std::move(draft));
}

}  // namespace samesink
