#include "harness/cli/init/name_server.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/relay/socket.h"

namespace samesink {
namespace {

constexpr in_addr_t kFirstAddress = 0x7F54'0001;  // 127.84.0.1

}  // namespace

NameServer::NameServer() : socket_(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (!socket_.valid() || ::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw_errno("cannot listen on 127.0.0.1");
  }
}

std::uint16_t NameServer::port() const { return local_port(socket_.get()); }

std::string NameServer::name_of(const std::string& host) const {
  const in_addr_t index = ntohl(::inet_addr(host.c_str())) - kFirstAddress;
  return index < names_.size() ? names_[index] : host;
}

void NameServer::serve() {
  std::array<char, 512> query{};
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* asker = reinterpret_cast<sockaddr*>(&storage);
  for (ssize_t got = 0; (got = ::recvfrom(socket_.get(), query.data(), query.size(), 0, asker, &size)) > 0;) {
    const std::string reply = answer({query.data(), static_cast<std::size_t>(got)});
    ::sendto(socket_.get(), reply.data(), reply.size(), 0, asker, size);
  }
}

std::string NameServer::answer(const std::string& query) {
  using namespace std::string_literals;
  constexpr std::size_t kHeader = 12;
  std::vector<std::string> labels;
  std::size_t end = kHeader;
  for (; end < query.size() && query[end] != 0; end += 1 + labels.back().size()) {
    labels.push_back(query.substr(end + 1, static_cast<unsigned char>(query[end])));
  }
  if (end + 5 > query.size()) {
    return "";
  }
  const std::string question = query.substr(kHeader, end + 5 - kHeader);
  const bool wants_ipv4 = question.ends_with("\0\1\0\1"s);
  std::string reply = query.substr(0, 2) + "\x81\x80\0\1\0"s + (wants_ipv4 ? '\1' : '\0') + "\0\0\0\0"s + question;
  if (wants_ipv4) {
    const std::string name = lower_case(join(labels, "."));
    const auto index = static_cast<in_addr_t>(std::ranges::find(names_, name) - names_.begin());
    if (index == names_.size()) {
      names_.push_back(name);
    }
    const in_addr_t address = htonl(kFirstAddress + index);
    reply += "\xc0\x0c\0\1\0\1\0\0\0\0\0\4"s;
    reply.append(reinterpret_cast<const char*>(&address), sizeof address);
  }
  return reply;
}

}  // namespace samesink
