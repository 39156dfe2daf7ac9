#pragma once

#include <set>
#include <string>
#include <vector>

#include "adapters/base/digest.h"

namespace samesink {

/// The words that a pipeline's labels always have, as opposed to random names, ids and values.
class Vocabulary {
 public:
  Vocabulary() = default;
  /// Those without a digit that occur in the labels of both of two clean runs.
  Vocabulary(const std::vector<std::string>& first, const std::vector<std::string>& second);

  /// A glob that matches `label`, and its counterpart in another run or for other records.
  [[nodiscard]] std::string glob_for(const std::string& label) const;

  /// Whether both clean runs had this very label.
  [[nodiscard]] bool has(const std::string& label) const { return labels_.contains(digest_of(label)); }

 private:
  std::set<Digest> labels_;
  std::set<std::string, std::less<>> words_;
};

/// `name` with a `*` for each word that holds a digit, which makes one family of `seen:7` and `seen:8`.
[[nodiscard]] std::string family_of(const std::string& name);

}  // namespace samesink
