#include "adapters/sinks/kafka/installation.h"

#include <fmt/core.h>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/os/cache.h"
#include "adapters/os/files.h"
#include "adapters/os/subprocess.h"
#include "adapters/os/temp_dir.h"

namespace samesink {
namespace kafka {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVersion = "4.1.2";
constexpr const char* kCopyJars = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";

// Kafka's jars bring no logger, and a broker without one dies in silence.
constexpr const char* kProject = R"(<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>samesink</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{}</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
)";

fs::path cached_home() { return cache_folder() / fmt::format("kafka-{}", kVersion); }

bool has_broker(const fs::path& jars) {
  std::error_code missing;
  const fs::directory_iterator files(jars, missing);
  return std::any_of(fs::begin(files), fs::end(files),
                     [](const fs::path& file) { return glob_matches("kafka_2.*.jar", file.filename()); });
}

}  // namespace

Installation find_installation() {
  Environment variables = current_environment();
  const std::string& home = variables["KAFKA_HOME"];
  const fs::path jars = fs::absolute(home.empty() ? cached_home() : fs::path(home)) / "libs";
  if (!has_broker(jars)) {
    throw home.empty() ? UserError("a kafka sink needs Apache Kafka, which is not in samesink's cache",
                                   "run `samesink fetch kafka`, or set KAFKA_HOME to where Kafka 4 is")
                       : UserError(fmt::format("KAFKA_HOME is {}, which has no libs/kafka_2.13-VERSION.jar", home),
                                   "set it to where Kafka 4 is, or unset it and run `samesink fetch kafka`");
  }
  const std::string& java_home = variables["JAVA_HOME"];
  const auto java = find_program("java", (java_home.empty() ? "" : java_home + "/bin:") + variables["PATH"]);
  if (!java) {
    throw UserError("a kafka sink needs Java 17 or later, and `java` is not on PATH",
                    "install the package \"default-jre-headless\"; `samesink fetch kafka` brings only the broker");
  }
  return {fs::absolute(*java), jars};
}

}  // namespace kafka

std::string fetch_kafka() {
  const std::filesystem::path home = kafka::cached_home();
  if (kafka::has_broker(home / "libs")) {
    return fmt::format("Kafka {} is already in {}", kafka::kVersion, home.string());
  }
  if (!find_program("mvn", current_environment()["PATH"])) {
    throw UserError("fetching Kafka needs Maven, and `mvn` is not on PATH",
                    "install the package \"maven\", or set KAFKA_HOME to where Kafka 4 is");
  }
  std::filesystem::create_directories(home);
  const TempDir draft(home, "fetching-");
  write_file(draft.path() / "pom.xml", fmt::format(kafka::kProject, kafka::kVersion));
  const ProgramResult result = run_program(
      {.argv = {"mvn", "--batch-mode", "--quiet", "--strict-checksums", kafka::kCopyJars, "-DoutputDirectory=libs"},
       .directory = draft.path()},
      std::chrono::minutes(30));
  if (result.exit_code != 0) {
    throw UserError(fmt::format("Maven could not fetch Kafka {}", kafka::kVersion),
                    "it uses the mirror and proxy of your ~/.m2/settings.xml, and printed:\n" +
                        std::string(trim(result.output + result.errors)).substr(0, 2000));
  }
  std::filesystem::rename(draft.path() / "libs", home / "libs");
  return fmt::format("Kafka {} is now in {}", kafka::kVersion, home.string());
}

}  // namespace samesink
