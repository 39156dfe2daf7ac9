#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "adapters/base/error.h"
#include "reports/json_fields.h"
#include "reports/render.h"

namespace samesink {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchemaVersion = 1;

struct JsonWriter {
  Json object = Json::object();

  template <typename Member>
  void operator()(const char* key, Member& member) {
    object[key] = write(member);
  }

  static Json write(std::string& text) { return valid_utf8(text); }

  static Json write(Value& value) {
    const bool is_text = valid_utf8(value.text) == value.text;
    return {{"kind", write(value.kind)},
            {is_text ? "text" : "hex", is_text ? value.text : boost::algorithm::hex_lower(value.text)}};
  }

  template <typename Item>
  static Json write(std::optional<Item>& item) {
    return item ? write(*item) : Json();
  }

  template <typename Item>
  static Json write(std::vector<Item>& items) {
    Json array = Json::array();
    for (Item& item : items) {
      array.push_back(write(item));
    }
    return array;
  }

  template <typename Item>
  static Json write(Item& item) {
    if constexpr (std::is_enum_v<Item>) {
      return report_fields::names_of(item).at(static_cast<std::size_t>(item));
    } else if constexpr (std::is_arithmetic_v<Item>) {
      return item;
    } else {
      JsonWriter writer;
      report_fields::describe(item, writer);
      return std::move(writer.object);
    }
  }
};

/// Keys that it does not know are passed over and missing ones keep their defaults, so that the schema can grow.
struct JsonReader {
  const Json::object_t& object;

  template <typename Member>
  void operator()(const char* key, Member& member) const {
    if (const auto found = object.find(key); found != object.end()) {
      read(found->second, member);
    }
  }

  static void read(const Json& json, std::string& text) { json.get_to(text); }

  static void read(const Json& json, Value& value) {
    read(json.at("kind"), value.kind);
    value.text = json.contains("hex") ? boost::algorithm::unhex(json.at("hex").get<std::string>())
                                      : json.at("text").get<std::string>();
  }

  template <typename Item>
  static void read(const Json& json, std::optional<Item>& item) {
    if (!json.is_null()) {
      read(json, item.emplace());
    }
  }

  template <typename Item>
  static void read(const Json& json, std::vector<Item>& items) {
    for (const Json& element : json.get_ref<const Json::array_t&>()) {
      read(element, items.emplace_back());
    }
  }

  template <typename Item>
  static void read(const Json& json, Item& item) {
    if constexpr (std::is_enum_v<Item>) {
      const auto names = report_fields::names_of(item);
      const auto name = std::ranges::find(names, json.get<std::string>());
      if (name == names.end()) {
        throw std::invalid_argument(fmt::format("{} is not one of: {}", json.dump(), fmt::join(names, ", ")));
      }
      item = static_cast<Item>(name - names.begin());
    } else if constexpr (std::is_arithmetic_v<Item>) {
      if (json.get_to(item); json.is_number() && json.get<double>() < 0) {
        throw std::invalid_argument(json.dump() + " is negative");
      }
    } else {
      const JsonReader reader{json.get_ref<const Json::object_t&>()};
      report_fields::describe(item, reader);
    }
  }
};

Report report_from(const Json& json, const std::string& file_name) {
  if (const Json& version = json.at("schema_version"); version != kSchemaVersion) {
    throw UserError(fmt::format("{} has schema version {}, and this samesink reads version {}", file_name,
                                version.dump(), kSchemaVersion),
                    "use the samesink that wrote it");
  }
  for (const char* key : {"verdict", "seed", "runs", "faults", "findings"}) {
    if (!json.contains(key)) {
      throw std::invalid_argument(fmt::format("it has no \"{}\"", key));
    }
  }
  Report report;
  JsonReader::read(json, report);
  for (const auto& [name, fault] : json.at("faults").get_ref<const Json::object_t&>()) {
    FaultResult& result = report.faults.emplace_back(FaultResult{.name = name});
    JsonReader::read(fault.at("verdict"), result.verdict);
    JsonReader::read(fault, result);
  }
  for (std::string& name : json.value("faults_off", std::vector<std::string>())) {
    report.faults.push_back({.name = std::move(name)});
  }
  return report;
}

}  // namespace

std::string render_json(const Report& report) {
  // The list of fields serves reading too, so it cannot take them const.
  Report copy = report;
  JsonWriter writer{{{"schema_version", kSchemaVersion},
                     {"verdict", nullptr},
                     {"seed", nullptr},
                     {"runs", nullptr},
                     {"faults", Json::object()},
                     {"faults_off", Json::array()}}};
  for (FaultResult& fault : copy.faults) {
    if (fault.verdict == Verdict::kOff) {
      writer.object["faults_off"].push_back(fault.name);
    } else {
      writer.object["faults"][fault.name] = JsonWriter::write(fault);
    }
  }
  report_fields::describe(copy, writer);
  // ASCII only, and no `##[`: the file is harmless even when it is printed into a CI log.
  return boost::algorithm::replace_all_copy(writer.object.dump(2, ' ', true), "##", "\\u0023\\u0023") + '\n';
}

Report parse_json_report(std::string_view text, const std::string& file_name) {
  // Copying and printing JSON recurse. A report nests 9 deep.
  constexpr int kDeepest = 64;
  const auto refuse_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > kDeepest) {
      throw std::invalid_argument("it is nested too deeply");
    }
    return true;
  };
  const auto not_a_report = [&](std::string_view why) {
    return UserError(fmt::format("{} is not a samesink report: {}", file_name, why),
                     "reports are written by `samesink run --json FILE`");
  };
  try {
    return report_from(Json::parse(text, refuse_depth), file_name);
  } catch (const Json::exception& error) {
    throw not_a_report(error.what());
  } catch (const std::invalid_argument& error) {
    throw not_a_report(error.what());
  } catch (const boost::algorithm::hex_decode_error&) {
    throw not_a_report("a cell's \"hex\" is not hexadecimal");
  }
}

}  // namespace samesink
