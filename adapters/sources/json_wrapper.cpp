// Finds the array of records inside a JSON object, as APIs send them: {"count": 2, "results": [...]}. The same shape
// may be one record with a list in it, so an array is taken unasked only where the spec's columns or its name say so.

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/sources/comments.h"
#include "adapters/sources/framing.h"
#include "adapters/sources/json_scan.h"

namespace samesink {
namespace {

struct InnerArray {
  std::string path;  ///< "data.orders".
  std::size_t begin = 0;
  std::string_view first;  ///< Its first element; empty if it has none.
  bool is_alone = false;   ///< The objects around it hold nothing else.
};

/// Adds the arrays that the object at `at` holds, itself or through other objects.
void list_arrays(std::string_view text, std::size_t at, const InnerArray& outer, int depth,
                 std::vector<InnerArray>& arrays) {
  constexpr int kDeepest = 8;
  for (bool is_first = true; at < text.size() && (is_first || text[at] == ','); is_first = false) {
    const std::size_t colon = end_of_json_value(text, at + 1, ":,]}");
    const std::size_t value = skip_json_space(text, colon + 1);
    const std::optional<Value> name = json_value(text.substr(at + 1, colon - at - 1));
    if (value >= text.size() || text[colon] != ':' || !name) {
      return;
    }
    at = end_of_json_value(text, value);
    InnerArray member{.path = depth == 0 ? name->text : outer.path + "." + name->text,
                      .begin = value,
                      .is_alone = outer.is_alone && is_first && text.substr(at).starts_with('}')};
    if (text[value] == '[') {
      member.first = trim(text.substr(value + 1, end_of_json_value(text, value + 1) - value - 1));
      arrays.push_back(std::move(member));
    } else if (text[value] == '{' && depth < kDeepest) {
      list_arrays(text, value, member, depth + 1, arrays);
    }
  }
}

bool has_columns(const SourceSpec& spec, std::string_view object) {
  const std::vector<std::string> names = named_columns(spec);
  const Fields fields = names.empty() ? Fields{} : json_record_fields(object).value_or(Fields{});
  return !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
    return value_at(fields, name).kind != Value::Kind::kAbsent;
  });
}

/// Not "items" or "lines", which one order has too.
bool is_named_like_records(const InnerArray& array) {
  return any_glob_matches({"data", "results", "result", "records", "rows", "value", "features", "hits", "docs"},
                          lower_case(array.path.substr(array.path.rfind('.') + 1)));
}

std::string paths_of(const std::vector<InnerArray>& arrays) {
  constexpr std::size_t kMostListed = 10;
  std::vector<std::string> paths;
  for (std::size_t i = 0; i < std::min(arrays.size(), kMostListed); ++i) {
    paths.push_back(toml_quote(arrays[i].path));
  }
  return join(paths, ", ");
}

std::size_t stated_array(const SourceSpec& spec, const std::vector<InnerArray>& arrays) {
  const auto array = std::ranges::find(arrays, *spec.records_at, &InnerArray::path);
  if (array == arrays.end()) {
    spec.table.fail(
        "records_at",
        fmt::format("names \"{}\", but {} is not one JSON object with such an array", *spec.records_at, spec.file),
        arrays.empty() ? "remove it" : "its arrays are: " + paths_of(arrays));
  }
  return array->begin;
}

}  // namespace

std::optional<std::size_t> find_wrapped_array(const SourceSpec& spec, const Input& input) {
  const std::string_view text = input.bytes;
  const std::size_t begin = start_of_json(spec, text);
  const std::size_t end = std::min(end_of_json_value(text, begin + 1, "}") + 1, text.size());
  const std::string_view object = text.substr(begin, end - begin);
  std::vector<InnerArray> arrays;
  if (object.starts_with('{') && is_all_comments(spec, text.substr(end))) {
    list_arrays(text, begin, {.is_alone = true}, 0, arrays);
  }
  if (spec.records_at) {
    return spec.records_at->empty() ? std::nullopt : std::optional(stated_array(spec, arrays));
  }
  const bool is_one_line = trim(object).find('\n') == std::string_view::npos;
  const std::string extension = format_extension(spec);
  if (arrays.empty() || (is_one_line && (extension == ".jsonl" || extension == ".ndjson"))) {
    return std::nullopt;
  }
  // A list of tags or numbers beside other members is part of a record.
  std::erase_if(arrays, [&](const InnerArray& array) {
    return is_one_line && !array.is_alone && !is_named_like_records(array) && !array.first.starts_with('{') &&
           !array.first.starts_with('[');
  });
  const auto has_its_columns = [&](std::string_view record) {
    try {
      return has_columns(spec, record);
    } catch (const UserError& error) {
      fail_at(spec, input, static_cast<std::size_t>(record.data() - text.data()), error.what(), error.hint());
    }
  };
  const auto fits = [&](const InnerArray& array) { return has_its_columns(array.first); };
  const bool some_fit = std::ranges::any_of(arrays, fits);
  const bool whole_fits = has_its_columns(object);
  if (arrays.empty() || (whole_fits && !some_fit && is_one_line)) {
    return std::nullopt;
  }
  std::erase_if(arrays, [&](const InnerArray& array) { return some_fit && !fits(array); });
  if (arrays.size() == 1 && (arrays.front().is_alone || (some_fit && !whole_fits))) {
    return arrays.front().begin;
  }
  if (!whole_fits && std::ranges::count_if(arrays, is_named_like_records) == 1) {
    return std::ranges::find_if(arrays, is_named_like_records)->begin;
  }
  fail_at(
      spec, input, arrays.front().begin,
      fmt::format("the file is one JSON object, and its records may be in an array inside it: {}", paths_of(arrays)),
      fmt::format("say where they are: {} = {}{}", spec.table.full_name("records_at"), toml_quote(arrays.front().path),
                  is_one_line ? R"(, or "" if the object is itself the record)" : ""));
}

}  // namespace samesink
