#include "adapters/relay/wire.h"

#include <sys/socket.h>

#include <array>
#include <vector>

#include "adapters/base/error.h"
#include "adapters/os/files.h"

namespace samesink {

void check_message_size(std::size_t size) {
  if (size > kLargestMessage) {
    throw UserError("one request to a sink, or its reply, is larger than 1 GiB", "check the pipeline on less data");
  }
}

void Wire::send(std::string_view bytes) {
  out_ += bytes;
  write_some();
}

void Wire::stop_sending() {
  out_.clear();
  sent_ = 0;
  ::shutdown(socket_.get(), SHUT_WR);
}

bool Wire::hung_up() const {
  pollfd state{socket_.get(), POLLRDHUP, 0};
  return ended_ || ::poll(&state, 1, 0) > 0;
}

pollfd Wire::interest() const {
  const auto events = static_cast<short>((ended_ ? 0 : POLLIN) | (sending() ? POLLOUT : 0));
  return {events == 0 ? -1 : socket_.get(), events, 0};
}

void Wire::read_some() {
  in_.erase(0, std::exchange(consumed_, 0));
  std::array<char, 1 << 16> block;
  const ssize_t size = ::recv(socket_.get(), block.data(), block.size(), MSG_DONTWAIT);
  if (size > 0) {
    in_.append(block.data(), static_cast<std::size_t>(size));
    check_message_size(in_.size());
  } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
    ended_ = true;
  }
}

void Wire::write_some() {
  while (sent_ < out_.size()) {
    const ssize_t size = ::send(socket_.get(), out_.data() + sent_, out_.size() - sent_, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
      return;
    }
    sent_ = size < 0 ? out_.size() : sent_ + static_cast<std::size_t>(size);
  }
  out_.clear();
  sent_ = 0;
}

bool Wire::await(std::initializer_list<Wire*> wires, int stop, std::chrono::milliseconds patience) {
  std::vector<pollfd> states;
  states.reserve(wires.size() + 1);
  for (const Wire* wire : wires) {
    states.push_back(wire->interest());
  }
  states.push_back({stop, POLLIN, 0});
  if (::poll(states.data(), states.size(), static_cast<int>(patience.count())) < 0 && errno != EINTR) {
    throw_errno("cannot wait on a connection");
  }
  auto state = states.begin();
  for (Wire* wire : wires) {
    if ((state++)->revents != 0) {
      wire->write_some();
      wire->read_some();
    }
  }
  return state->revents == 0;
}

}  // namespace samesink
