#include "harness/cli/init/connections.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <regex>
#include <sstream>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "harness/cli/init/scout.h"

namespace samesink {
namespace {

/// std::regex takes stack for each character.
constexpr std::size_t kLongestMatched = 1000;

/// The caller's, and those of a `.env` file, which its loaders let the environment override.
Environment known_variables() {
  Environment variables = current_environment();
  std::istringstream lines(try_read_file(".env").value_or(""));
  const std::regex setting(R"(\s*(?:export\s+)?(\w+)\s*=\s*["']?(.*?)["']?\s*)");
  std::smatch parts;
  for (std::string line; std::getline(lines, line);) {
    if (line.size() < kLongestMatched && std::regex_match(line, parts, setting)) {
      variables.emplace(parts[1], parts[2]);
    }
  }
  return variables;
}

/// The variable that leads to the server, and has a value of the form that the sink would give it.
std::string variable_for(const Visit& visit) {
  const std::map<std::string, std::pair<std::string, std::string>> forms = {
      {"postgres", {R"(postgres(?:ql)?(?:\+psycopg2)?://(?:.*@)?)", "[/?].*"}},
      {"mysql", {"mysql://(?:.*@)?", "/.*"}},
      {"redis", {"rediss?://(?:.*@)?", "/.*"}},
      {"kafka", {"", ",.*"}},
      {"http", {"http://", "/"}},
      {"tls", {"https://", "/.*"}}};
  if (!forms.contains(visit.type)) {
    return "";
  }
  const auto& [before, after] = forms.at(visit.type);
  const std::regex form(fmt::format(R"({}\[?([\w.:-]+?)\]?(?::(\d+))?(?:{})?)", before, after));
  const auto plain = [](const std::string& host) { return host == "localhost" || host == "::1" ? "127.0.0.1" : host; };
  for (const auto& [name, value] : known_variables()) {
    const std::string text = lower_case(value);
    std::smatch parts;
    if (text.size() < kLongestMatched && std::regex_match(text, parts, form) &&
        plain(parts[1]) == plain(visit.address.host) &&
        (parts[2].matched ? parts[2] == std::to_string(visit.address.port) : !before.empty())) {
      return name;
    }
  }
  return "";
}

void add_login(const Visit& visit, Draft::Sink& sink) {
  const auto own = [](const std::string& text) { return text == kUsualLogin ? "" : text; };
  sink.database = own(visit.database);
  sink.user = own(visit.user);
  sink.password = own(visit.password);
  // A secret that is kept in a variable stays there.
  for (const auto& [name, value] : current_environment()) {
    if (!value.empty() && value == sink.password &&
        any_glob_matches({"*pass*", "*_pw*", "*secret*"}, lower_case(name))) {
      sink.password = "${" + name + "}";
    }
  }
}

/// A request as an aws sink labels it: "cloud: PutObject lake/part-1.csv".
struct CloudRequest {
  std::string sink;
  std::string operation;
  std::string subject;
};

std::vector<CloudRequest> cloud_requests(const Attempt& run) {
  std::vector<CloudRequest> requests;
  for (const Event& event : run.events) {
    CloudRequest request{event.effect.sink};
    std::string lead;
    if (std::istringstream words(event.effect.label); words >> lead >> request.operation >> request.subject) {
      requests.push_back(request);
    }
  }
  return requests;
}

}  // namespace

std::string text_of(const Address& address) {
  return fmt::format("{}:{}", address.host.find(':') == std::string::npos ? address.host : "[" + address.host + "]",
                     address.port);
}

bool add_server(const Visit& visit, Draft& draft) {
  const std::string variable = variable_for(visit);
  const std::string type = visit.type == "tls" && !variable.empty() ? "http" : visit.type;
  // A private server has no TLS, so only a variable can lead such a client to it.
  const std::string address = visit.address.host == kUsualHost || visit.type == "tls" ? "" : text_of(visit.address);
  const auto is_it = [&](const Draft::Sink& sink) {
    return sink.type == type && sink.address == address && (!address.empty() || sink.env == variable);
  };
  if (type.empty() || type == "tls" || std::ranges::any_of(draft.sinks, is_it)) {
    return false;
  }
  const bool has_usual_variable = type != "http" && draft.sink_of_type(type) == nullptr;
  Draft::Sink& sink = draft.add_sink(type, type);
  sink.address = address;
  sink.env = variable;
  if (variable.empty() && type != "aws" && type != "snowflake") {
    add_login(visit, sink);
    // The usual one may be how the job finds some other server.
    sink.env = has_usual_variable && !known_variables().contains("DATABASE_URL") ? "" : "SINK_URL_" + sink.name;
  }
  return true;
}

bool add_server_for_variable(const std::string& output, Draft& draft) {
  // Some types set variables of their own for each part of an address.
  const std::vector<std::tuple<std::string, std::vector<std::string>, std::string>> types = {
      {"snowflake", {}, "SNOWFLAKE_*"},
      {"mysql", {"*MYSQL*_UR[LI]"}, "MYSQL_*"},
      {"redis", {"*REDIS*_UR[LI]"}, ""},
      {"kafka", {"*BOOTSTRAP_SERVERS", "KAFKA_BROKER*"}, ""},
      {"postgres", {"*DATABASE_UR[LI]", "*DB_UR[LI]", "*POSTGRES*_UR[LI]", "*_DSN"}, ""},
      {"http", {"*_URL", "*_ENDPOINT"}, ""}};
  const std::string_view said = trim(output);
  const Environment known = known_variables();
  for (const std::string& word : words_of(said.substr(said.rfind('\n') + 1))) {
    for (const auto& [type, urls, parts] : types) {
      const bool is_url = any_glob_matches(urls, word);
      if (known.contains(word) || std::ranges::count(draft.sinks, word, &Draft::Sink::env) > 0 ||
          (!is_url && (!glob_matches(parts, word) || draft.sink_of_type(type) != nullptr))) {
        continue;
      }
      Draft::Sink& sink = draft.add_sink(type, type);
      sink.env = is_url ? word : "";
      sink.guessed_from = word;
      return true;
    }
  }
  return false;
}

bool add_cloud_resources(const Attempt& failed, Draft& draft) {
  Draft::Sink* cloud = draft.sink_of_type("aws");
  bool is_new = false;
  for (const auto& [sink, operation, subject] : cloud_requests(failed)) {
    if (cloud == nullptr || sink != cloud->name) {
      continue;
    }
    if (any_glob_matches({"*Object*", "*Multipart*", "HeadBucket"}, operation)) {
      is_new |= cloud->buckets.insert(subject.substr(0, subject.find('/'))).second;
    } else if (any_glob_matches({"*Message*", "GetQueue*"}, operation)) {
      is_new |= cloud->queues.insert(subject).second;
    } else if (any_glob_matches({"PutRecord*", "*Shard*", "DescribeStream*"}, operation)) {
      is_new |= cloud->streams.insert(subject).second;
    }
  }
  return is_new;
}

std::vector<std::string> places_asked_about(const Attempt& run) {
  const std::map<std::string, std::string> services = {{"ReceiveMessage", "sqs"},
                                                       {"GetQueueAttributes", "sqs"},
                                                       {"GetShardIterator", "kinesis"},
                                                       {"ListObjects", "s3"},
                                                       {"ListObjectsV2", "s3"}};
  std::vector<std::string> places;
  for (const auto& [sink, operation, subject] : cloud_requests(run)) {
    if (services.contains(operation)) {
      const std::string place =
          fmt::format("{}.{}/{}", sink, services.at(operation), subject.substr(0, subject.find_last_not_of('/') + 1));
      std::erase(places, place);
      places.push_back(place);
    }
  }
  return places;
}

}  // namespace samesink
