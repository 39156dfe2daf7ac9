#include "adapters/sources/messages.h"

#include <nlohmann/json.hpp>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "adapters/sources/framing.h"

namespace samesink {
namespace {

std::string json_string(const std::string& text) { return nlohmann::json(valid_utf8(text)).dump(); }

std::string json_object(const Fields& fields) {
  std::vector<std::string> members;
  for (const auto& [name, value] : fields) {
    // A float may be infinite, which JSON has no number for.
    const bool is_json =
        value.kind != Value::Kind::kText && value.kind != Value::Kind::kBytes && nlohmann::json::accept(value.text);
    if (value.kind != Value::Kind::kAbsent) {
      members.push_back(json_string(name) + ": " +
                        (value.kind == Value::Kind::kNull ? "null" : (is_json ? value.text : json_string(value.text))));
    }
  }
  return "{" + join(members, ", ") + "}";
}

}  // namespace

std::vector<Message> messages_of(const SourceSpec& spec, const Input& input, const std::vector<Record>& records) {
  const std::vector<Fields> rows = fields_of(spec, input, records);
  std::vector<Message> messages;
  for (std::size_t index = 0; index < records.size(); ++index) {
    Message& message = messages.emplace_back();
    message.value = is_tabular(spec, input) ? json_object(rows[index]) : trim(own_text(input, records[index]));
    message.key = spec.key.empty() ? std::nullopt : std::optional(join(key_of(spec, rows[index]), "|"));
  }
  return messages;
}

}  // namespace samesink
