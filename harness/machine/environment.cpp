#include "harness/machine/environment.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace samesink {
namespace {

void exempt_from_proxy(const Spec& spec, std::string& hosts) {
  // A star counts only when it stands alone.
  if (hosts == "*") {
    return;
  }
  hosts += hosts.empty() ? "127.0.0.1" : ",127.0.0.1";
  for (const auto& sink : spec.sinks) {
    hosts += sink->spec().address ? "," + sink->spec().address->host : "";
  }
}

}  // namespace

Environment pipeline_environment(const Spec& spec, const Layout& layout,
                                 const std::vector<std::unique_ptr<Sink>>& sinks) {
  Environment environment = current_environment();
  const bool private_home = !spec.workspace.real_home;
  std::erase_if(environment, [&](const auto& variable) {
    const std::string& name = variable.first;
    const auto replaces_it = [&](const auto& sink) { return sink->replaces_variable(name); };
    return name.starts_with("PG") || std::ranges::any_of(spec.sinks, replaces_it) || name == "OLDPWD" ||
           (private_home && name.starts_with("XDG_") && name.ends_with("_HOME"));
  });
  if (private_home) {
    // Packages from `pip install --user` are part of the machine, not state.
    if (const std::string packages = environment["HOME"] + "/.local";
        ::access((packages + "/lib").c_str(), X_OK) == 0) {
      environment.emplace("PYTHONUSERBASE", packages);
    }
    environment["HOME"] = layout.home();
    // Their state belongs in each trial's own home. dlt would keep root's in /var/dlt.
    if (spec.workspace.writable.empty()) {
      environment.erase("AIRFLOW_HOME");
      environment.erase("DLT_DATA_DIR");
    }
    environment.emplace("DLT_DATA_DIR", layout.home() + "/.dlt");
  }
  // Hundreds of runs should not report their use, and would only be refused the connection.
  environment.insert({{"DO_NOT_TRACK", "1"}, {"RUNTIME__DLTHUB_TELEMETRY", "false"}});
  environment.emplace("SPARK_LOCAL_IP", "127.0.0.1");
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
  if (!environment.contains("AIRFLOW_HOME") && !environment.contains("AIRFLOW_CONFIG") && private_home &&
      std::filesystem::is_directory(spec.project / "dags")) {
    environment.insert({{"AIRFLOW__CORE__DAGS_FOLDER", layout.seen(layout.work()) + "/dags"},
                        {"AIRFLOW__CORE__LOAD_EXAMPLES", "False"}});
  }
  if (spec.any_sink(&SinkType::Traits::server)) {
    environment.emplace("no_proxy", environment["NO_PROXY"]);
    environment["NO_PROXY"] = environment["NO_PROXY"].empty() ? environment["no_proxy"] : environment["NO_PROXY"];
    exempt_from_proxy(spec, environment["no_proxy"]);
    exempt_from_proxy(spec, environment["NO_PROXY"]);
  }
  return environment;
}

}  // namespace samesink
