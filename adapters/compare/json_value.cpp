#include "adapters/compare/json_value.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "adapters/base/error.h"

namespace samesink {
namespace {

using Json = nlohmann::json;
using Kind = Value::Kind;

std::string as_json(const Value& value) {
  if (value.kind == Kind::kNull) {
    return "null";
  }
  if (value.kind == Kind::kFloat && value.text.find_first_of(".e") == std::string::npos) {
    return value.text + ".0";
  }
  return value.kind == Kind::kText ? Json(value.text).dump() : value.text;
}

/// Builds values from the parser's events, since its own tree would round integers past 64 bits.
class Builder {
 public:
  /// Containers down to `open_depth` are kept as fields and not folded into text.
  explicit Builder(std::size_t open_depth) : open_depth_(open_depth) {}

  Fields top;                ///< The outermost object's members, or else the outermost value.
  std::vector<Fields> rows;  ///< The outermost array's elements, when two levels are open.
  bool is_array = false;

  bool null() { return put({Kind::kNull, {}}); }
  bool boolean(bool value) { return put({Kind::kBoolean, value ? "true" : "false"}); }
  bool number_integer(Json::number_integer_t value) { return put({Kind::kExact, std::to_string(value)}); }
  bool number_unsigned(Json::number_unsigned_t value) { return put({Kind::kExact, std::to_string(value)}); }
  bool number_float(Json::number_float_t value, const std::string& text) {
    return put(text.find_first_of(".eE") == std::string::npos ? Value{Kind::kExact, text} : Value::of_float(value));
  }
  bool string(std::string& text) { return put({Kind::kText, std::move(text)}); }
  static bool binary(Json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(true); }
  bool start_array(std::size_t /*size*/) { return open(false); }
  bool key(std::string& name) {
    open_.back().next_key = std::move(name);
    return true;
  }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) {
    return false;
  }

 private:
  struct Container {
    bool is_object = false;
    Fields members;
    std::string next_key;
  };

  bool open(bool is_object) {
    if (open_.size() >= kDeepestJson) {
      throw UserError(fmt::format("JSON is nested more than {} levels deep", kDeepestJson));
    }
    is_array = is_array || (open_.empty() && !is_object);
    open_.push_back({is_object, {}, {}});
    return true;
  }

  bool close() {
    Container done = std::move(open_.back());
    open_.pop_back();
    if (done.is_object && open_.size() + 1 == open_depth_) {
      (open_.empty() ? top : rows.emplace_back()) = std::move(done.members);
      return true;
    }
    std::ranges::stable_sort(done.members, {}, &Fields::value_type::first);
    std::string text;
    for (const auto& [name, value] : done.members) {
      text += (text.empty() ? "" : ",") + (done.is_object ? Json(name).dump() + ":" : "") + as_json(value);
    }
    return put({Kind::kJson, done.is_object ? "{" + text + "}" : "[" + text + "]"});
  }

  bool put(Value value) {
    if (open_.empty()) {
      top = {{"value", std::move(value)}};
    } else if (open_depth_ == 2 && open_.size() == 1) {
      rows.push_back({{"value", std::move(value)}});
    } else {
      open_.back().members.emplace_back(std::exchange(open_.back().next_key, {}), std::move(value));
    }
    return true;
  }

  std::size_t open_depth_;
  std::vector<Container> open_;
};

bool build(std::string_view text, Builder& builder) {
  // The parser takes a NUL byte for the end of its input, which would hide what follows.
  return text.find('\0') == std::string_view::npos && Json::sax_parse(text.begin(), text.end(), &builder);
}

}  // namespace

std::optional<Value> json_value(std::string_view text) {
  Builder builder(0);
  return build(text, builder) ? std::optional(std::move(builder.top.at(0).second)) : std::nullopt;
}

std::optional<Fields> json_fields(std::string_view text) {
  Builder builder(1);
  return build(text, builder) ? std::optional(std::move(builder.top)) : std::nullopt;
}

std::optional<std::vector<Fields>> json_elements(std::string_view text) {
  Builder builder(2);
  return build(text, builder) && builder.is_array ? std::optional(std::move(builder.rows)) : std::nullopt;
}

}  // namespace samesink
