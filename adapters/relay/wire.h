#pragma once

#include <poll.h>

#include <chrono>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

#include "adapters/os/unique_fd.h"

namespace samesink {

/// The most that a proxy holds of one request or reply. PostgreSQL's own limit on a message is the same.
inline constexpr std::size_t kLargestMessage = std::size_t{1} << 30;

/// Throws a UserError if `size` is past kLargestMessage.
void check_message_size(std::size_t size);

/// One connection, buffered both ways. Only `await` blocks, so two peers that both write cannot deadlock us.
class Wire {
 public:
  explicit Wire(UniqueFd socket) : socket_(std::move(socket)) {}

  [[nodiscard]] std::string_view received() const { return std::string_view(in_).substr(consumed_); }
  void consume(std::size_t size) { consumed_ += size; }
  /// Nothing will be added to `received`.
  [[nodiscard]] bool ended() const { return ended_; }

  /// Bytes for a peer that has gone are discarded.
  void send(std::string_view bytes);
  [[nodiscard]] bool sending() const { return !out_.empty(); }
  /// Discards what is unsent, and shows the peer the end of our side.
  void stop_sending();

  /// The peer has closed its side, though some of its bytes may be unread.
  [[nodiscard]] bool hung_up() const;

  static constexpr std::chrono::milliseconds kForever{-1};

  /// Waits until bytes move on one of `wires`, or for `patience`. False once `stop` is readable; -1 never is.
  static bool await(std::initializer_list<Wire*> wires, int stop, std::chrono::milliseconds patience = kForever);

 private:
  [[nodiscard]] pollfd interest() const;
  void read_some();
  void write_some();

  UniqueFd socket_;
  std::string in_;
  std::size_t consumed_ = 0;
  std::string out_;
  std::size_t sent_ = 0;
  bool ended_ = false;
};

}  // namespace samesink
