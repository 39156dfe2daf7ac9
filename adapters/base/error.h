#pragma once

#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>

namespace samesink {

/// A place in a user's file. Line and column count from 1; 0 means unknown.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;
};

/// Something the user can put right: a bad spec or input, a missing program, a clean run that fails.
class UserError : public std::runtime_error {
 public:
  explicit UserError(const std::string& message, std::string hint = {});
  UserError(const Location& where, const std::string& message, std::string hint = {});

  /// What to do next; may be empty.
  [[nodiscard]] const std::string& hint() const noexcept { return hint_; }

 private:
  std::string hint_;
};

/// Asserts one of our own invariants, in release builds too. Throws std::logic_error.
void require(bool holds, std::string_view invariant, std::source_location where = std::source_location::current());

}  // namespace samesink
