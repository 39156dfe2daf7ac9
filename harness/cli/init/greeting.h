#pragma once

#include <string>
#include <string_view>

#include "adapters/sinks/sink.h"

namespace samesink {

/// A client's attempt to reach a server.
struct Visit {
  Address address;
  std::string type;  ///< Of the sink that could stand in; "tls"; or empty, if its protocol is not known.
  std::string database;
  std::string user;
  std::string password;
};

/// The start of one connection, played from the server's side until the client has shown what it expects.
class Greeting {
 public:
  explicit Greeting(Address address) : visit_{std::move(address)} {}

  /// Each gives the bytes to send back.
  [[nodiscard]] std::string hear(std::string_view bytes);
  /// Of the known protocols, only MySQL's has the server speak first.
  [[nodiscard]] std::string hear_silence();

  [[nodiscard]] bool is_over() const { return is_over_; }
  [[nodiscard]] const Visit& visit() const { return visit_; }

 private:
  [[nodiscard]] std::string type_of_input() const;
  [[nodiscard]] std::string answer_postgres();
  [[nodiscard]] std::string answer_mysql();

  Visit visit_;
  std::string input_;
  bool has_spoken_first_ = false;
  bool awaits_password_ = false;
  bool is_over_ = false;
};

}  // namespace samesink
