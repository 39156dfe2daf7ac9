#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace samesink {

/// How a trial went wrong. Where several show, the earliest here names the finding.
enum class Symptom { kStuck, kCorrupt, kDuplicate, kMissing, kChanged, kExtra, kDebris, kAssertion, kExposed };

inline constexpr std::array<std::string_view, 9> kSymptomNames = {"stuck", "corrupt", "duplicate", "missing", "changed",
                                                                  "extra", "debris",  "assertion", "exposed"};

[[nodiscard]] constexpr std::string_view name_of(Symptom symptom) {
  return kSymptomNames.at(static_cast<std::size_t>(symptom));
}

[[nodiscard]] constexpr std::optional<Symptom> symptom_named(std::string_view name) {
  for (std::size_t i = 0; i < kSymptomNames.size(); ++i) {
    if (kSymptomNames.at(i) == name) {
      return static_cast<Symptom>(i);
    }
  }
  return std::nullopt;
}

}  // namespace samesink
