#pragma once

#include <cstdint>
#include <map>

#include "adapters/relay/codec.h"
#include "adapters/relay/label.h"
#include "adapters/sinks/mysql/statements.h"

namespace samesink::mysql {

/// The server's first packet, once it is whole, less the offers of TLS, compression and newer shapes of reply.
struct Greeting {
  std::string bytes;
  std::uint32_t session = 0;
};

[[nodiscard]] std::optional<Greeting> take_greeting(std::string_view input);

/// One connection, from after the greeting.
class Protocol final : public Codec {
 public:
  explicit Protocol(Labeller label) : label_(std::move(label)) {}

  std::optional<Request> take_request(std::string_view& input) override;
  std::string_view take_replies(std::string_view& input) override;
  [[nodiscard]] bool reply_due() const override { return due_ != Due::kNothing; }

 private:
  /// The server's next packet.
  enum class Due { kNothing, kLogin, kOne, kResult, kColumns, kRows, kPrepared, kDefinitions };

  void read_command(std::string_view payload, Request& request);
  void add_effect(const std::string& sql, std::string_view payload, Request& request) const;
  void read_reply(std::string_view payload);
  void end_result(std::uint32_t status);

  Labeller label_;
  Due due_ = Due::kNothing;
  bool logs_in_ = true;
  bool uploads_ = false;  ///< The server has asked for a file's bytes.
  SessionState state_;
  std::string latest_;  ///< The statement that is being prepared.
  std::map<std::uint32_t, std::string> prepared_;
  int lists_left_ = 0;  ///< Of a prepared statement's parameters and columns.
};

}  // namespace samesink::mysql
