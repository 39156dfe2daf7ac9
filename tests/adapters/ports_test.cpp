#include "adapters/relay/ports.h"

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <set>
#include <vector>

#include "adapters/relay/socket.h"

namespace samesink::test {
namespace {

bool can_listen_on(std::uint16_t port, bool reuses_address) {
  const UniqueFd server(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int reuse = reuses_address ? 1 : 0;
  ::setsockopt(server.get(), SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return ::bind(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
         ::listen(server.get(), 1) == 0;
}

TEST(Ports, AReservedPortIsOpenOnlyToAServerThatReusesAddresses) {
  const ReservedPort port = reserve_port();

  EXPECT_FALSE(can_listen_on(port.number, false));
  EXPECT_TRUE(can_listen_on(port.number, true));
}

TEST(Ports, AnUnboundPortIsOpenToAnyServer) {
  const ReservedPort port = reserve_unbound_port();

  EXPECT_TRUE(can_listen_on(port.number, false));
}

TEST(Ports, AnUnboundPortIsNotGivenOutAgain) {
  // The kernel picks among some 14,000, so it offers dozens of these a second time.
  constexpr std::size_t kReserved = 500;
  std::vector<ReservedPort> ports;
  std::set<std::uint16_t> numbers;
  while (ports.size() < kReserved) {
    numbers.insert(ports.emplace_back(reserve_unbound_port()).number);
  }

  EXPECT_EQ(numbers.size(), kReserved);
  for (std::size_t i = 0; i < kReserved; ++i) {
    EXPECT_FALSE(numbers.contains(local_port(listen_on_loopback().get())));
    EXPECT_FALSE(numbers.contains(reserve_port().number));
  }
}

}  // namespace
}  // namespace samesink::test
