#include "adapters/sinks/redis/rows.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"

namespace samesink::redis {
namespace {

/// Whole numbers are exact, so that a count or a time in milliseconds gets no tolerance.
Value number_value(double number) {
  const bool whole = number == std::trunc(number) && std::abs(number) < 0x1p53;
  return whole ? Value{Value::Kind::kExact, std::to_string(static_cast<std::int64_t>(number))}
               : Value::of_float(number);
}

/// Redis has only strings, but a sum from INCRBYFLOAT should get the tolerance that floats have, whole or not.
Value value_of(const std::string& text) {
  double number = 0;
  const char* end = text.data() + text.size();
  if (!text.empty() && std::from_chars(text.data(), end, number, std::chars_format::fixed).ptr == end) {
    Value value = number_value(number);
    if (value.kind == Value::Kind::kExact && text == value.text + ".0") {
      return Value::of_float(number);
    }
    const bool is_fraction = text.find('.') != std::string::npos && !text.ends_with('0') && !text.starts_with("00");
    if (is_fraction || (value.kind == Value::Kind::kExact && text == value.text)) {
      return value;
    }
  }
  return {is_utf8(text) ? Value::Kind::kText : Value::Kind::kBytes, text};
}

/// A JSON object's members are columns, so that `ignore` can name one.
Fields fields_of(const std::string& text) {
  std::optional<Fields> members = text.starts_with('{') ? json_fields(text) : std::nullopt;
  return members && !members->empty() ? *std::move(members) : Fields{{"value", value_of(text)}};
}

Fields fields_of(const std::vector<Reply>& names_and_values) {
  Fields fields;
  for (std::size_t i = 0; i < names_and_values.size(); i += 2) {
    fields.emplace_back(names_and_values[i].text, value_of(names_and_values[i + 1].text));
  }
  return fields;
}

Fields vector_fields(const Reply& member) {
  Words numbers;
  std::ranges::transform(member.items.at(1).items, std::back_inserter(numbers), &Reply::text);
  Fields fields = {{"member", Value::of_text(member.items.at(0).text)},
                   {"vector", {Value::Kind::kJson, "[" + join(numbers, ",") + "]"}}};
  if (const Reply& attributes = member.items.at(2); attributes.kind != Reply::Kind::kNil) {
    for (auto& [name, value] : fields_of(attributes.text)) {
      fields.emplace_back("@" + name, std::move(value));
    }
  }
  return fields;
}

Table table_of(const Key& key) {
  Table table;
  table.expires = key.milliseconds_left > 0;
  const std::vector<Reply>& items = key.value.items;
  if (key.type == "hash") {
    table.add(fields_of(items));
    for (const auto& expiring : key.field_milliseconds_left) {
      table.expiring_columns.push_back(expiring.first);
    }
    table.expires = table.expires || table.expiring_columns.size() == table.columns().size();
  } else if (key.type == "vectorset") {
    table.key = {"member"};
    for (const Reply& member : items) {
      table.add(vector_fields(member));
    }
  } else if (key.type == "array") {
    for (const Reply& element : items) {
      Fields fields = fields_of(element.items.at(1).text);
      fields.emplace(fields.begin(), "#", Value{Value::Kind::kExact, element.items.at(0).text});
      table.add(fields);
    }
  } else if (key.type == "set") {
    for (const Reply& member : items) {
      table.add(Fields{{"member", Value::of_text(member.text)}});
    }
  } else if (key.type == "zset") {
    table.key = {"member"};
    for (std::size_t i = 0; i < items.size(); i += 2) {
      table.add(Fields{{"member", Value::of_text(items[i].text)},
                       {"score", number_value(std::strtod(items[i + 1].text.c_str(), nullptr))}});
    }
  } else if (key.type == "list") {
    for (std::size_t i = 0; i < items.size(); ++i) {
      Fields fields = fields_of(items[i].text);
      fields.emplace(fields.begin(), "#", Value{Value::Kind::kExact, std::to_string(i)});
      table.add(fields);
    }
  } else if (key.type == "stream") {
    for (const Reply& entry : items) {
      table.add(fields_of(entry.items.at(1).items));
    }
  } else {
    table.add(fields_of(key.value.text));
  }
  return table;
}

}  // namespace

Snapshot snapshot_of(const std::vector<Key>& keys) {
  Snapshot snapshot;
  for (const Key& key : keys) {
    snapshot.tables.emplace(key.database == "0" ? key.name : "db" + key.database + "/" + key.name, table_of(key));
  }
  return snapshot;
}

}  // namespace samesink::redis
