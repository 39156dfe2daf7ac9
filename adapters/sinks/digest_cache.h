#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "adapters/base/digest.h"

namespace samesink {

/// Results by the digest of all that they depend on. It forgets them all when it is full. Any thread may call it.
template <typename Result>
class DigestCache {
 public:
  /// Null if it is not held.
  [[nodiscard]] std::shared_ptr<const Result> find(const Digest& key) const {
    const std::lock_guard lock(mutex_);
    const auto found = results_.find(key);
    return found == results_.end() ? nullptr : found->second;
  }

  void keep(const Digest& key, std::shared_ptr<const Result> result, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes_ + bytes > kMostBytes) {
      results_.clear();
      bytes_ = 0;
    }
    bytes_ += bytes;
    results_[key] = std::move(result);
  }

 private:
  static constexpr std::size_t kMostBytes = std::size_t{128} << 20;

  mutable std::mutex mutex_;
  std::map<Digest, std::shared_ptr<const Result>> results_;
  std::size_t bytes_ = 0;
};

}  // namespace samesink
