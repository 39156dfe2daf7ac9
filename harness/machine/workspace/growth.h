#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "harness/machine/tracer/call.h"

namespace samesink {

/// Stops a run that writes without end before it fills the scratch space. Holes count for nothing.
class Growth {
 public:
  /// An effect has happened. Throws a UserError if the attempt has now added too much to one file, or to all.
  void note(const Call& done);

 private:
  struct File {
    std::int64_t before = 0;
    std::int64_t added = 0;
  };

  std::map<std::string, File> files_;
  std::int64_t total_ = 0;
};

}  // namespace samesink
