#pragma once

#include <string>

#include "harness/machine/deliveries.h"

namespace samesink {

/// An old copy of the files, in the workspace and the home, that are neither sink nor source. It lies among the
/// workspace's own files, and so is part of a state.
class Backup {
 public:
  Backup(const Spec& spec, const Layout& layout, const Deliveries& deliveries, Dates& dates)
      : spec_(spec), layout_(layout), deliveries_(deliveries), dates_(dates) {}

  void take();
  void put_back();

 private:
  [[nodiscard]] bool is_left_alone(const std::string& path) const;
  /// Makes the folder `to` hold what `from` does. `live` is whichever of them the pipeline uses.
  void mirror(const std::string& from, const std::string& to, const std::string& live);

  const Spec& spec_;
  const Layout& layout_;
  const Deliveries& deliveries_;
  Dates& dates_;
};

}  // namespace samesink
