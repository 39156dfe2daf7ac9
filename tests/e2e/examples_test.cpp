// Runs every example, and holds it to its row in examples/README.md.

#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/subprocess.h"
#include "tests/support/folder.h"

namespace samesink::test {
namespace {

namespace fs = std::filesystem;

struct Example {
  std::string folder;
  std::string verdict;
  std::string diagnosis;
};

void PrintTo(const Example& example, std::ostream* out) { *out << example.folder; }

fs::path examples_folder() { return SAMESINK_SOURCE_DIR "/examples"; }

std::vector<Example> listed_examples() {
  std::vector<Example> examples;
  std::istringstream readme(read_file(examples_folder() / "README.md"));
  for (std::string line; std::getline(readme, line);) {
    if (!line.starts_with("| `")) {
      continue;
    }
    std::erase(line, '`');
    std::istringstream cells(line.substr(1));
    Example& example = examples.emplace_back();
    for (std::string* field : {&example.folder, &example.verdict, &example.diagnosis}) {
      std::string cell;
      std::getline(cells, cell, '|');
      *field = trim(cell);
    }
  }
  return examples;
}

class Examples : public testing::TestWithParam<Example> {};

TEST_P(Examples, GetsTheListedVerdictAndDiagnosis) {
  const Example& example = GetParam();
  const Folder out;
  SpawnOptions options{.argv = {SAMESINK_PROGRAM, "run", examples_folder() / example.folder, "--out", out.path(),
                                "--json", out / "report.json"}};
  // Debian's python3 is the one that sees Debian's psycopg2 and redis.
  options.environment["PATH"].insert(0, "/usr/bin:");
  const ProgramResult result = run_program(options);
  SCOPED_TRACE(result.output + result.errors);

  ASSERT_EQ(result.exit_code, example.verdict == "pass" ? 0 : 1);
  const auto report = nlohmann::json::parse(out.read("report.json"));
  EXPECT_EQ(report.at("verdict"), example.verdict);
  EXPECT_EQ(report.at("scenarios").at(0).at("verdict"), example.verdict);
  const auto has_the_verdict = [&](const nlohmann::json& fault) { return fault.at("verdict") == example.verdict; };
  EXPECT_TRUE(std::ranges::any_of(report.at("faults"), has_the_verdict)) << "the search must agree with the scenario";

  std::set<std::string> diagnoses;
  for (const nlohmann::json& finding : report.at("findings")) {
    if (!finding.at("diagnosis").is_null()) {
      diagnoses.insert(finding.at("diagnosis").at("pattern").get<std::string>());
    }
  }
  EXPECT_EQ(join({diagnoses.begin(), diagnoses.end()}, ", "), example.diagnosis);
}

INSTANTIATE_TEST_SUITE_P(Readme, Examples, testing::ValuesIn(listed_examples()));

TEST(ExamplesReadme, ListsEveryFlawedAndSoundExample) {
  std::set<std::string> listed;
  for (const Example& example : listed_examples()) {
    listed.insert(example.folder);
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(examples_folder())) {
    if (const fs::path name = entry.path().filename();
        (name == "flawed" || name == "sound") &&
        !is_within(entry.path().string(), (examples_folder() / "tools").string())) {
      EXPECT_THAT(listed, testing::Contains(entry.path().lexically_relative(examples_folder()).string()));
    }
  }
}

TEST(ExamplesReadme, EachDiagnosisHasItsSectionInThePatternsPage) {
  std::string page = lower_case(read_file(SAMESINK_SOURCE_DIR "/docs/patterns.md"));
  std::ranges::replace(page, ' ', '-');
  for (const Example& example : listed_examples()) {
    std::istringstream names(example.diagnosis);
    for (std::string name; std::getline(names >> std::ws, name, ',');) {
      EXPECT_NE(page.find("\n##-" + name + "\n"), std::string::npos) << name;
    }
  }
}

}  // namespace
}  // namespace samesink::test
