#include "harness/machine/launchers/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <boost/algorithm/string/split.hpp>
#include <cerrno>
#include <cstring>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"

namespace samesink {

std::pair<Channel, Channel> Channel::pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("cannot make a socket");
  }
  return {Channel(ends[0]), Channel(ends[1])};
}

bool Channel::await(short event, Deadline deadline) const {
  constexpr int kMilliseconds = 50;
  if (errno != EAGAIN || std::chrono::steady_clock::now() >= deadline) {
    return false;
  }
  throw_if_interrupted();
  pollfd wanted{fd(), event, 0};
  ::poll(&wanted, 1, kMilliseconds);
  return true;
}

bool Channel::send(const Words& words, Deadline deadline, const std::vector<int>& descriptors) const {
  std::string text = join(words, {"\0", 1});
  iovec data{text.data(), text.size()};
  const std::size_t size = descriptors.size() * sizeof(int);
  std::vector<char> control(CMSG_SPACE(size));
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  if (size > 0) {
    const cmsghdr header{CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(control.data(), &header, sizeof header);
    std::memcpy(control.data() + CMSG_LEN(0), descriptors.data(), size);
    message.msg_control = control.data();
    message.msg_controllen = control.size();
  }
  while (::sendmsg(fd(), &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0) {
    if (!await(POLLOUT, deadline)) {
      return false;
    }
  }
  return true;
}

Channel::Words Channel::receive(Deadline deadline) const {
  constexpr std::size_t kLongest = 4096;
  std::array<char, kLongest> text{};
  ssize_t size = 0;
  while ((size = ::recv(fd(), text.data(), text.size(), MSG_DONTWAIT)) < 0 && await(POLLIN, deadline)) {
  }
  Words words;
  if (size > 0) {
    boost::split(words, std::string(text.data(), size), [](char letter) { return letter == '\0'; });
  }
  return words;
}

}  // namespace samesink
