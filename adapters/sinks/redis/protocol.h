#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "adapters/relay/codec.h"
#include "adapters/relay/label.h"

namespace samesink::redis {

/// Finds the end of one RESP2 or RESP3 value, going on from where it stopped when more bytes have come.
class Framer {
 public:
  /// The size of the value at the front of `input`, or 0 while it is incomplete. Until it has given a size,
  /// each call's `input` must begin with the last one's. A line that is not RESP ends the value.
  [[nodiscard]] std::size_t measure(std::string_view input);

 private:
  std::size_t scanned_ = 0;
  std::size_t missing_ = 1;  ///< Elements still to come, at any depth.
};

/// Redis's protocol, in which each command is a request.
class Protocol final : public Codec {
 public:
  explicit Protocol(Labeller label) : label_(std::move(label)) {}

  [[nodiscard]] std::optional<Request> take_request(std::string_view& input) override;
  [[nodiscard]] std::string_view take_replies(std::string_view& input) override;
  [[nodiscard]] bool reply_due() const override { return reply_due_; }

 private:
  void describe(Request& request, const std::vector<std::string_view>& words);
  void expect_reply(const std::string& second_word, const std::string& third_word);
  void note_reply(std::string_view reply);

  Labeller label_;
  Framer requests_;
  Framer replies_;
  std::string command_;  ///< The last one's name, in lower case.
  bool reply_due_ = false;
  bool queueing_ = false;    ///< Between MULTI and EXEC.
  bool subscribed_ = false;  ///< In RESP2, published messages then look like any array.
  bool replies_off_ = false;
  bool skip_next_reply_ = false;
};

}  // namespace samesink::redis
