#include "adapters/base/toml_table.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "adapters/base/text.h"

namespace samesink {
namespace {

// toml++ recurses once per dotted key part, with no bound of its own.
constexpr std::ptrdiff_t kMostKeyParts = 200;

Location location_in(const std::string& file, const toml::source_region& region) {
  return {file, static_cast<int>(region.begin.line), static_cast<int>(region.begin.column)};
}

std::vector<const toml::node*> elements_of(const toml::node* node) {
  std::vector<const toml::node*> elements;
  if (node != nullptr && node->is_array()) {
    for (const toml::node& element : *node->as_array()) {
      elements.push_back(&element);
    }
  } else if (node != nullptr) {
    elements.push_back(node);
  }
  return elements;
}

void refuse_deep_keys(std::string_view text, const std::string& file) {
  std::istringstream lines{std::string(text)};
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (std::ranges::count(line.substr(0, line.find_first_of("=#")), '.') > kMostKeyParts) {
      throw UserError(Location{file, number}, fmt::format("a key has more than {} parts", kMostKeyParts));
    }
  }
}

}  // namespace

struct TomlTable::Node {
  std::shared_ptr<const toml::table> document;
  const toml::table* table = nullptr;
  std::string file;
  std::string name;
};

Command Command::shell(const std::string& line) { return {{"/bin/sh", "-c", line}, line}; }

Command Command::program(const std::vector<std::string>& argv) {
  std::vector<std::string> words(argv.size());
  std::ranges::transform(argv, words.begin(), shell_quote);
  return {argv, join(words, " ")};
}

TomlTable TomlTable::load(const std::filesystem::path& file) {
  std::ifstream input(file, std::ios::binary);
  if (!input || std::filesystem::is_directory(file)) {
    throw UserError(fmt::format("cannot read {}", file.string()), "check the path and its permissions");
  }
  std::ostringstream text;
  text << input.rdbuf();
  return parse(text.str(), file.string());
}

TomlTable TomlTable::parse(std::string_view text, const std::string& file_name) {
  refuse_deep_keys(text, file_name);
  try {
    auto document = std::make_shared<const toml::table>(toml::parse(text));
    return TomlTable(std::make_shared<const Node>(Node{document, document.get(), file_name, {}}));
  } catch (const toml::parse_error& error) {
    throw UserError(location_in(file_name, error.source()), fmt::format("not valid TOML: {}", error.description()),
                    "the file must be UTF-8, with text values in straight quotes: key = \"value\"");
  }
}

void TomlTable::allow_only(const std::vector<std::string>& known) const {
  for (const std::string& key : keys()) {
    if (std::ranges::find(known, key) == known.end()) {
      throw UserError(location_in(node_->file, node_->table->find(key)->first.source()),
                      fmt::format("unknown key \"{}\"", full_name(key)), suggest(key, known));
    }
  }
}

bool TomlTable::has(const std::string& key) const { return node_->table->contains(key); }

std::vector<std::string> TomlTable::keys() const {
  std::vector<std::string> names;
  for (const auto& entry : *node_->table) {
    names.emplace_back(entry.first.str());
  }
  std::ranges::stable_sort(names, {}, [this](const std::string& name) {
    const toml::source_position start = node_->table->find(name)->first.source().begin;
    return std::pair(start.line, start.column);
  });
  return names;
}

std::optional<std::string> TomlTable::string(const std::string& key) const {
  if (has(key) && !node_->table->get(key)->is_string()) {
    fail(key, "must be a string", fmt::format("put it in quotes: {} = \"...\"", key));
  }
  return (*node_->table)[key].value_exact<std::string>();
}

std::string TomlTable::required_string(const std::string& key) const {
  std::string value = string(key).value_or("");
  if (value.empty()) {
    fail(key, has(key) ? "is empty" : "is missing", fmt::format("write {} = \"...\"", key));
  }
  return value;
}

std::optional<std::string> TomlTable::choice(const std::string& key, const std::vector<std::string>& choices) const {
  const std::optional<std::string> value = string(key);
  if (!value) {
    return std::nullopt;
  }
  std::string chosen = lower_case(trim(*value));
  if (std::ranges::find(choices, chosen) == choices.end()) {
    fail(key, fmt::format("cannot be \"{}\"", *value), suggest(*value, choices));
  }
  return chosen;
}

std::string TomlTable::scalar(const std::string& key) const {
  const auto value = (*node_->table)[key];
  if (value.is_boolean()) {
    return *value.value<bool>() ? "true" : "false";
  }
  return value.is_integer() ? std::to_string(*value.value<std::int64_t>()) : string(key).value();
}

std::optional<bool> TomlTable::boolean(const std::string& key) const {
  if (has(key) && !node_->table->get(key)->is_boolean()) {
    fail(key, "must be true or false", "write it without quotes");
  }
  return (*node_->table)[key].value_exact<bool>();
}

std::optional<std::int64_t> TomlTable::integer(const std::string& key, std::int64_t least, std::int64_t most) const {
  if (!has(key)) {
    return std::nullopt;
  }
  if (node_->table->get(key)->is_array()) {
    fail(key, "must be one whole number, not a list");
  }
  return integers(key, least, most).front();
}

std::optional<double> TomlTable::number(const std::string& key) const {
  if (has(key) && !node_->table->get(key)->is_number()) {
    fail(key, "must be a number", "write it without quotes");
  }
  return (*node_->table)[key].value<double>();
}

std::optional<std::chrono::milliseconds> TomlTable::duration(const std::string& key) const {
  if (!has(key)) {
    return std::nullopt;
  }
  const auto value = (*node_->table)[key];
  const auto parsed =
      parse_duration(value.is_number() ? fmt::format("{}", value.value_or(-1.0)) : value.value_or(std::string()));
  if (!parsed) {
    fail(key, "must be a length of time", R"(for example "500ms", "60s" or "5m")");
  }
  return parsed;
}

std::optional<Command> TomlTable::command(const std::string& key) const {
  if (!has(key)) {
    return std::nullopt;
  }
  const std::vector<std::string> words = strings(key);
  if (words.empty() || trim(words.front()).empty()) {
    fail(key, "is empty", "give a shell line, or a list of arguments");
  }
  return node_->table->get(key)->is_array() ? Command::program(words) : Command::shell(words.front());
}

std::optional<std::string> TomlTable::inner_path(const std::string& key) const {
  if (!has(key)) {
    return std::nullopt;
  }
  const std::filesystem::path path = std::filesystem::path(required_string(key)).lexically_normal();
  if (path.is_absolute() || *path.begin() == "..") {
    fail(key, fmt::format("is \"{}\", which is outside the pipeline's folder", path.string()),
         "give a path relative to the spec: every trial runs in a private copy of that folder");
  }
  return (path.has_filename() ? path : path.parent_path()).string();
}

std::vector<std::string> TomlTable::strings(const std::string& key) const {
  std::vector<std::string> values;
  for (const toml::node* element : elements_of(node_->table->get(key))) {
    if (!element->is_string()) {
      fail(key, "must be a string or a list of strings", fmt::format(R"(for example {} = ["a", "b"])", key));
    }
    values.push_back(element->as_string()->get());
  }
  return values;
}

std::vector<std::int64_t> TomlTable::integers(const std::string& key, std::int64_t least, std::int64_t most) const {
  std::vector<std::int64_t> values;
  for (const toml::node* element : elements_of(node_->table->get(key))) {
    if (!element->is_integer()) {
      fail(key, "takes whole numbers", "write them without quotes or a decimal point");
    }
    const std::int64_t value = element->as_integer()->get();
    if (value < least || value > most) {
      fail(key, fmt::format("cannot be {}", value),
           value < least ? fmt::format("the least is {}", least) : fmt::format("the most is {}", most));
    }
    values.push_back(value);
  }
  return values;
}

std::vector<TomlTable> TomlTable::tables(const std::string& key) const {
  std::vector<TomlTable> values;
  for (const toml::node* element : elements_of(node_->table->get(key))) {
    if (!element->is_table()) {
      fail(key, "must be a table", fmt::format("write [{}], or {} = {{ ... }}", full_name(key), key));
    }
    values.push_back(TomlTable(
        std::make_shared<const Node>(Node{node_->document, element->as_table(), node_->file, full_name(key)})));
  }
  return values;
}

std::optional<TomlTable> TomlTable::table(const std::string& key) const {
  if (has(key) && node_->table->get(key)->is_array()) {
    fail(key, "must be one table, not a list", fmt::format("write [{}], with single brackets", full_name(key)));
  }
  const std::vector<TomlTable> found = tables(key);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

bool TomlTable::holds_table(const std::string& key) const { return (*node_->table)[key].is_table(); }

std::vector<std::pair<std::string, std::string>> TomlTable::string_table(const std::string& key) const {
  std::vector<std::pair<std::string, std::string>> entries;
  if (const std::optional<TomlTable> inner = table(key)) {
    for (const std::string& name : inner->keys()) {
      entries.emplace_back(name, *inner->string(name));
    }
  }
  return entries;
}

Location TomlTable::location(const std::string& key) const {
  const toml::node* value = node_->table->get(key);
  return location_in(node_->file, value != nullptr ? value->source() : node_->table->source());
}

std::string TomlTable::full_name(const std::string& key) const {
  return node_->name.empty() || key.empty() ? node_->name + key : node_->name + "." + key;
}

void TomlTable::fail(const std::string& key, const std::string& problem, const std::string& hint) const {
  throw UserError(location(key), fmt::format("{} {}", full_name(key), problem), hint);
}

}  // namespace samesink
