#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "adapters/base/error.h"
#include "adapters/relay/codec.h"

namespace samesink::test {

/// Plays `script`, in which a byte 0xFF hands the turn between the client and the server. Each turn
/// arrives `piece` bytes at a time. Returns all that the proxy would have done.
inline std::string play(Codec& codec, std::string_view script, std::size_t piece) {
  std::string transcript;
  std::string from_client;
  std::string from_server;
  const auto take_requests = [&] {
    std::string_view input = from_client;
    bool open = true;
    for (std::optional<Request> request; open && !codec.reply_due() && (request = codec.take_request(input));) {
      transcript += request->bytes + request->own_answer;
      open = !request->closes;
      if (request->effect) {
        require(request->effect->label.find_first_of("\r\n") == std::string::npos, "a label is one line");
        transcript += request->effect->label;
      }
    }
    from_client.erase(0, from_client.size() - input.size());
    return open;
  };
  for (bool clients_turn = true; !script.empty(); clients_turn = !clients_turn) {
    const std::string_view turn = script.substr(0, script.find('\xff'));
    script.remove_prefix(std::min(turn.size() + 1, script.size()));
    for (std::size_t at = 0; at < turn.size(); at += piece) {
      (clients_turn ? from_client : from_server) += turn.substr(at, piece);
      std::string_view input = from_server;
      transcript += codec.take_replies(input);
      from_server.erase(0, from_server.size() - input.size());
      if ((clients_turn || at + piece >= turn.size()) && !take_requests()) {
        return transcript;
      }
    }
  }
  return transcript;
}

/// Checks that a protocol does the same however the network cuts up the bytes.
template <typename Protocol>
void check_framing(const Protocol& start, std::string_view script) {
  Protocol in_turns = start;
  Protocol in_bytes = start;
  require(play(in_turns, script, script.size()) == play(in_bytes, script, 1), "pieces make no difference");
}

}  // namespace samesink::test
