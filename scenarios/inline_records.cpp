#include "scenarios/inline_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"

namespace samesink {
namespace {

using boost::locale::conv::utf_to_utf;

// TOML holds only Unicode, so other bytes are stored as Latin-1, in which every byte is one character.

std::string from_latin1(std::string_view bytes) {
  std::u32string characters(bytes.size(), 0);
  std::ranges::transform(bytes, characters.begin(), [](unsigned char byte) { return byte; });
  return utf_to_utf<char>(characters);
}

std::string to_latin1(const std::string& text) {
  const std::u32string characters = utf_to_utf<char32_t>(text);
  return {characters.begin(), characters.end()};
}

std::string write_input(const Input& input, const std::vector<Record>& records) {
  const bool unicode = is_utf8(input.prefix + input.comments + input.suffix + join(input.batch_labels, " ")) &&
                       std::ranges::all_of(records, [&](const Record& record) { return is_utf8(input.text(record)); });
  const auto quote = [&](std::string_view bytes) { return toml_quote(unicode ? bytes : from_latin1(bytes)); };
  std::string text = "\n[[input]]\n";
  text += input.name.empty() ? "" : fmt::format("name = {}\n", toml_quote(input.name));
  text += unicode ? "" : "latin1 = true\n";
  text += input.packaging.parquet ? "parquet = true\n" : "";
  for (const auto& [key, value] : {std::pair("prefix", input.prefix), std::pair("comments", input.comments),
                                   std::pair("separator", input.separator), std::pair("suffix", input.suffix)}) {
    text += value.empty() ? "" : fmt::format("{} = {}\n", key, quote(value));
  }
  std::vector<std::string> labels(input.batch_labels.size());
  std::ranges::transform(input.batch_labels, labels.begin(), quote);
  text += input.labelled ? fmt::format("labels = [{}]\n", join(labels, ", "))
                         : fmt::format("batches = {}\n", labels.size());
  text += "records = [\n";
  for (const Record& record : records) {
    text += fmt::format("  {{ position = {}, batch = {}, text = {} }},\n", record.position, record.batch,
                        quote(input.text(record)));
  }
  return text + "]\n";
}

Input read_input(const TomlTable& table) {
  constexpr std::int64_t kMostBatches = 1'000'000;
  table.allow_only(
      {"name", "latin1", "parquet", "prefix", "comments", "separator", "suffix", "labels", "batches", "records"});
  const bool latin1 = table.boolean("latin1").value_or(false);
  const auto decode = [&](const std::string& text) { return latin1 ? to_latin1(text) : text; };
  Input input{.name = table.string("name").value_or(""),
              .prefix = decode(table.string("prefix").value_or("")),
              .comments = decode(table.string("comments").value_or("")),
              .separator = decode(table.string("separator").value_or("")),
              .suffix = decode(table.string("suffix").value_or("")),
              .labelled = table.has("labels"),
              .packaging = {.parquet = table.boolean("parquet").value_or(false)}};
  std::ranges::transform(table.strings("labels"), std::back_inserter(input.batch_labels), decode);
  for (std::int64_t batch = 1; !input.labelled && batch <= table.integer("batches", 0, kMostBatches).value_or(1);
       ++batch) {
    input.batch_labels.push_back(std::to_string(batch));
  }
  for (const TomlTable& entry : table.tables("records")) {
    entry.allow_only({"position", "batch", "text"});
    const std::string text = decode(entry.required_string("text"));
    const std::int64_t previous = input.records.empty() ? 0 : input.records.back().position;
    const auto batches = static_cast<std::int64_t>(input.batch_labels.size());
    input.records.push_back(
        {.offset = input.bytes.size(),
         .size = static_cast<std::uint32_t>(text.size()),
         .position = static_cast<std::uint32_t>(entry.integer("position", previous + 1).value_or(previous + 1)),
         .batch = static_cast<std::uint32_t>(entry.integer("batch", 1, batches).value_or(1))});
    input.bytes += text;
  }
  return input;
}

}  // namespace

std::string write_inline_records(const Scenario& scenario) {
  const Dataset& data = *scenario.data;
  std::vector<std::vector<Record>> records(data.inputs().size());
  for (const RecordId id : distinct_records(scenario)) {
    records[data.input_of(id)].push_back(data.record(id));
  }
  std::string text;
  for (std::size_t input = 0; input < records.size(); ++input) {
    text += write_input(data.inputs()[input], records[input]);
  }
  return text;
}

std::shared_ptr<const Dataset> read_inline_records(const TomlTable& file, const Dataset& like) {
  std::vector<Input> inputs;
  inputs.reserve(like.inputs().size());
  for (const Input& input : like.inputs()) {
    inputs.push_back({.name = input.name,
                      .prefix = input.prefix,
                      .comments = input.comments,
                      .separator = input.separator,
                      .suffix = input.suffix,
                      .packaging = input.packaging});
  }
  for (const TomlTable& table : file.tables("input")) {
    Input input = read_input(table);
    const auto place = std::ranges::find(inputs, input.name, &Input::name);
    if (place == inputs.end()) {
      table.fail("name", "is not a source of the spec", "name the source that these records belong to");
    }
    if (input.packaging.parquet != place->packaging.parquet) {
      table.fail("records",
                 input.packaging.parquet ? "are rows of Parquet, and the source no longer is"
                                         : "are text, and the source is now Parquet",
                 "find the fault again with today's source, and keep that scenario");
    }
    // The pipeline reads the encoding and the compression that its source has today.
    input.packaging = place->packaging;
    *place = std::move(input);
  }
  return std::make_shared<const Dataset>(std::move(inputs));
}

}  // namespace samesink
