// Any bytes are either refused with a UserError, or are a scenario that can be judged and written down again.

#include <cstdint>
#include <optional>

#include "adapters/sources/source.h"
#include "scenarios/fairness.h"
#include "scenarios/scenario_file.h"

namespace samesink {
namespace {

std::shared_ptr<const Dataset> data_of(const std::vector<std::string>& names) {
  const TomlTable source = TomlTable::parse("file = 'in.csv'\nkey = 'id'\nbatches = 2", "samesink.toml");
  std::vector<Input> inputs;
  inputs.reserve(names.size());
  for (const std::string& name : names) {
    inputs.push_back(split_source(read_source_spec(name, source), "id,n\n1,10\n2,20\n1,30\n3,40\n"));
  }
  return std::make_shared<const Dataset>(std::move(inputs));
}

void check(const std::string& text, const std::shared_ptr<const Dataset>& data) {
  std::optional<ScenarioFile> file;
  try {
    file = read_scenario(TomlTable::parse(text, "fuzz.toml"), data);
  } catch (const UserError&) {
    return;
  }
  require(is_fair(reference_of(file->scenario), {}), "a clean run is fair");
  file->saved = true;
  const std::string written = write_scenario(*file);
  const ScenarioFile back = read_scenario(TomlTable::parse(written, "written.toml"), data);
  require(write_scenario(back) == written, "a saved scenario is read as it was written");
  require(faults_of(back.scenario) == faults_of(file->scenario), "saving keeps a scenario's faults");
}

}  // namespace
}  // namespace samesink

/// The first byte chooses no source, one or two, and the rest is the file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace samesink;
  static const std::vector data_set = {data_of({}), data_of({""}), data_of({"a", "b"})};
  if (size > 0) {
    check(std::string(data + 1, data + size), data_set[data[0] % data_set.size()]);
  }
  return 0;
}
