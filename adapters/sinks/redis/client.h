#pragma once

#include <memory>
#include <string>
#include <vector>

#include "adapters/os/unique_fd.h"

struct redisContext;  // NOLINT(readability-identifier-naming): hiredis names it.

namespace samesink::redis {

struct Reply {
  enum class Kind { kNil, kError, kValue };

  Kind kind = Kind::kValue;
  std::string text;  ///< A number is in digits.
  std::vector<Reply> items;

  /// The value under `name`, in a list where names and values alternate.
  [[nodiscard]] const Reply& field(const std::string& name) const;
};

using Words = std::vector<std::string>;

/// A connection of our own. Throws std::runtime_error when the server is gone.
class Client {
 public:
  explicit Client(const UniqueFd& socket);

  /// The server's refusal is a reply here.
  [[nodiscard]] Reply attempt(const Words& command);
  /// Here it is an exception.
  Reply call(const Words& command);
  /// As `call` for each, in few round trips.
  std::vector<Reply> call_all(const std::vector<Words>& commands);

 private:
  void send(const Words& command);
  Reply receive();

  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace samesink::redis
