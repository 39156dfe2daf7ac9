#pragma once

#include <cstdint>
#include <string>

#include "harness/machine/tracer/call.h"

namespace samesink {

/// Turns a write that has completed into one that was cut half-way. Undoing the second half afterwards works
/// for every kind of write alike, vectored and copying ones included.
class TornWrite {
 public:
  /// Just before the write.
  explicit TornWrite(const Call& write);

  /// Just after it, with the number of bytes that it wrote.
  void apply(std::uint64_t written);
  /// Makes the write whole again.
  void revert() const;

 private:
  std::string path_;
  std::uint64_t offset_;
  std::uint64_t old_size_ = 0;
  std::string overwritten_;
  std::uint64_t cut_ = 0;
  std::string second_half_;
  std::int64_t mtime_ = 0;
};

}  // namespace samesink
