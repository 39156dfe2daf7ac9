#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "adapters/base/text.h"
#include "adapters/sources/source.h"
#include "tests/support/folder.h"

namespace samesink::test {

using Texts = std::vector<std::string>;

inline SourceSpec spec_for(const std::string& file, const std::string& keys = "") {
  return read_source_spec(
      "", *TomlTable::parse("[source]\nfile = '" + file + "'\n" + keys, "samesink.toml").table("source"));
}

inline std::string error_of(const std::string& file, const std::string& bytes, const std::string& keys = "") {
  return user_error_of([&] { std::ignore = split_source(spec_for(file, keys), bytes); });
}

inline Texts texts_of(const Input& input) {
  Texts texts;
  for (const Record& record : input.records) {
    texts.emplace_back(input.text(record));
  }
  return texts;
}

inline std::string whole(const Input& input) {
  return input.prefix + input.comments + join(texts_of(input), input.separator) + input.suffix;
}

/// Each record's values, joined by "/".
inline Texts values_of(const SourceSpec& spec, const Input& input) {
  Texts records;
  for (const Fields& fields : fields_of(spec, input, input.records)) {
    Texts values;
    for (const auto& field : fields) {
      values.push_back(field.second.text);
    }
    records.push_back(join(values, "/"));
  }
  return records;
}

}  // namespace samesink::test
