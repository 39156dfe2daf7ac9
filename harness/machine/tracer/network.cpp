#include "harness/machine/tracer/network.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <memory>

#include "adapters/base/error.h"
#include "adapters/os/files.h"
#include "harness/machine/tracer/file_calls.h"
#include "harness/machine/tracer/sockets.h"

namespace samesink {
namespace {

constexpr std::uint16_t kDnsPort = 53;
constexpr std::array<std::string_view, 6> kNameServices = {"/run/nscd",           "/run/systemd/resolve",
                                                           "/run/systemd/userdb", "/run/systemd/journal",
                                                           "/run/avahi-daemon",   "/var/lib/sss/pipes"};

using Addresses = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

Addresses look_up(const std::string& host, const std::string& port, int flags = 0) {
  const addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  return {::getaddrinfo(host.c_str(), port.c_str(), &hints, &found) == 0 ? found : nullptr, ::freeaddrinfo};
}

/// An IPv4 address is spelt the same whichever family carries it.
std::pair<std::string, std::uint16_t> numeric(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{'0'};
  ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  const std::string text = host.data();
  return {text.starts_with("::ffff:") ? text.substr(text.rfind(':') + 1) : text,
          static_cast<std::uint16_t>(std::stoi(port.data()))};
}

std::string endpoint(const std::string& host, std::uint16_t port) {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

bool is_this_machine(const std::string& host) {
  const Addresses address = look_up(host, "0");
  const UniqueFd probe(address ? ::socket(address->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1);
  return probe.valid() && ::bind(probe.get(), address->ai_addr, address->ai_addrlen) == 0;
}

/// The bytes of 127.0.0.1 with that port, for a socket of either family.
std::string loopback_address(sa_family_t family, std::uint16_t port) {
  const Addresses address =
      look_up(family == AF_INET ? "127.0.0.1" : "::ffff:127.0.0.1", std::to_string(port), AI_NUMERICHOST);
  require(address != nullptr, "a numeric address can be read");
  std::string bytes(reinterpret_cast<const char*>(address->ai_addr), address->ai_addrlen);
  return bytes;
}

Call refusal(const std::string& name) {
  return {.kind = Call::Kind::kRefused, .error = ECONNREFUSED, .refusal = {Refusal::Kind::kConnection, name}};
}

/// Only one socket at a time can have an address, so programs take one as a lock that ends with its holder.
Call lock_on(const std::string& address, const std::string& socket, std::string exclusive) {
  Call call{.kind = Call::Kind::kEvent,
            .effect = {.op = Op::kLock, .path = address, .exclusive = true},
            .socket = socket,
            .exclusive = std::move(exclusive)};
  call.effect.label = label_of(call.effect);
  return call;
}

Call send_to(const std::string& entry) {
  Call call{.kind = Call::Kind::kEvent, .effect = {.op = Op::kRequest, .path = entry, .commits = true}};
  call.effect.label = label_of(call.effect);
  return call;
}

}  // namespace

struct Network::Attempt {
  const Syscall& syscall;
  const Tracee& tracee;
  const Paths& paths;
  const std::function<std::vector<pid_t>()>& threads;
  int fd;

  [[nodiscard]] bool is_datagram() const {
    std::array<char, 32> protocol{};
    ::getxattr(tracee.link_to(fd).c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1);
    return std::string_view(protocol.data()).starts_with("UDP");
  }
};

Network::Network(const std::vector<std::string>& allowed) {
  for (const std::string& entry : allowed) {
    if (entry.starts_with('@')) {
      allowed_[entry] = entry;
      continue;
    }
    if (entry.starts_with('/')) {
      allowed_[std::filesystem::weakly_canonical(entry)] = entry;
      continue;
    }
    std::string host = entry.substr(0, entry.rfind(':'));
    std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
    const Addresses addresses = look_up(host, entry.substr(entry.rfind(':') + 1));
    if (!addresses) {
      throw UserError(fmt::format("workspace.connect names \"{}\", which cannot be resolved", entry));
    }
    for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
      const auto [number, port] = numeric(address->ai_addr, address->ai_addrlen);
      allowed_[endpoint(number, port)] = entry;
    }
  }
}

void Network::redirect(const Address& address, std::uint16_t port) {
  std::vector<std::string> hosts = {"127.0.0.1", "::1"};
  if (const Addresses number = look_up(address.host, "0", AI_NUMERICHOST)) {
    const std::string host = numeric(number->ai_addr, number->ai_addrlen).first;
    hosts = std::ranges::count(hosts, host) > 0 ? hosts : std::vector{host};
  } else if (address.host != "localhost") {
    // No name server is asked, so a run never learns where the real one is.
    hosts = {hosts_.emplace(address.host, fmt::format("127.83.0.{}", hosts_.size() + 1)).first->second};
  }
  for (const std::string& host : hosts) {
    redirects_[endpoint(host, address.port)] = port;
    // A client that names only the host may take its port from the sink's own variables, such as PGPORT.
    redirects_[endpoint(host, port)] = port;
  }
}

void Network::write_hosts(const std::string& path) {
  std::string lines;
  for (const auto& [name, host] : hosts_) {
    lines += fmt::format("{} {}\n", host, name);
  }
  if (!lines.empty()) {
    write_file(hosts_file_ = path, lines + try_read_file("/etc/hosts").value_or(""));
  }
}

void Network::expect_reply(std::uint16_t port, std::string target) {
  sender_port_ = port;
  sender_target_ = std::move(target);
  leads_to_sender_.clear();
}

bool Network::leads_to_sender(const std::string& socket) {
  const auto [known, is_new] = leads_to_sender_.try_emplace(socket);
  if (is_new && socket.starts_with("socket:")) {
    known->second = sockets_on(sender_port_, SocketEnd::kRemote, false).contains(socket);
  }
  return known->second;
}

std::optional<Call> Network::decode(const Syscall& syscall, const Registers& registers, const Tracee& tracee,
                                    const Paths& paths, const std::function<std::vector<pid_t>()>& threads) {
  std::uint64_t address = 0;
  std::size_t size = 0;
  switch (syscall.family) {
    case Family::kConnect:
    case Family::kBind:
    case Family::kSendTo: {
      const int first = syscall.family == Family::kSendTo ? 4 : 1;
      address = registers.argument(first);
      size = static_cast<socklen_t>(registers.argument(first + 1));
      break;
    }
    case Family::kSendMessage: {
      const auto message = tracee.value<msghdr>(registers.argument(1));
      address = reinterpret_cast<std::uint64_t>(message.msg_name);
      size = message.msg_namelen;
      break;
    }
    case Family::kWrite:
    case Family::kWriteVector:
    case Family::kCopy:
      break;
    default:
      return std::nullopt;
  }
  const int fd = registers.integer(syscall.file.fd);
  if (address != 0) {
    return reach({syscall, tracee, paths, threads, fd},
                 tracee.bytes(address, std::min(size, sizeof(sockaddr_storage))));
  }
  const auto outside = outside_sockets_.empty() ? outside_sockets_.end() : outside_sockets_.find(tracee.target_of(fd));
  if (outside != outside_sockets_.end()) {
    return send_to(outside->second);
  }
  if (sender_port_ != 0 && leads_to_sender(tracee.target_of(fd))) {
    return Call{
        .kind = Call::Kind::kEvent,
        .effect = {
            .op = Op::kRequest, .label = "reply to POST " + sender_target_, .commits = true, .acknowledges = true}};
  }
  return syscall.family >= Family::kConnect ? std::optional(Call{}) : std::nullopt;
}

Call Network::reach(const Attempt& attempt, const std::string& address) {
  sockaddr_storage storage{};
  std::memcpy(&storage, address.data(), address.size());
  const bool binds = attempt.syscall.family == Family::kBind;
  if (storage.ss_family == AF_INET || storage.ss_family == AF_INET6) {
    const auto [host, port] = numeric(reinterpret_cast<const sockaddr*>(&storage), sizeof storage);
    if (const auto sink = redirects_.find(endpoint(host, port));
        sink != redirects_.end() && attempt.syscall.family == Family::kConnect && !attempt.is_datagram()) {
      return {.socket = attempt.tracee.target_of(attempt.fd),
              .sink_port = sink->second,
              .substitute = {1, loopback_address(storage.ss_family, sink->second)}};
    }
    if (!binds) {
      Call call = reach_internet(attempt, host, port);
      if (diverter_ != nullptr && attempt.syscall.family == Family::kConnect &&
          (attempt.is_datagram() ? port == kDnsPort : !call.refusal.name.empty())) {
        return {.substitute = {
                    1, loopback_address(storage.ss_family, diverter_->divert({host, port}, attempt.is_datagram()))}};
      }
      return call;
    }
    return port == 0 ? Call{} : lock_on(fmt::format(":{}", port), attempt.tracee.target_of(attempt.fd), "a fixed port");
  }
  constexpr std::size_t kName = offsetof(sockaddr_un, sun_path);
  const bool has_name = storage.ss_family == AF_UNIX && address.size() > kName;
  if (has_name && address[kName] == '\0') {
    std::string name = address.substr(kName);
    std::ranges::replace(name, '\0', '@');
    return binds ? lock_on(name, attempt.tracee.target_of(attempt.fd), "the socket " + name)
                 : reach_abstract(attempt, name);
  }
  // The run need not end the path with a NUL, but `address` has one.
  const std::string path = has_name ? address.c_str() + kName : "";
  const std::string real = path.empty() ? "" : attempt.paths.resolve(attempt.tracee, AT_FDCWD, path, !binds);
  const Zone zone = attempt.paths.zone_of(real);
  if (binds) {
    if (zone != Zone::kManaged) {
      return zone == Zone::kForbidden
                 ? Call{.kind = Call::Kind::kRefused, .error = EROFS, .refusal = {Refusal::Kind::kWrite, real}}
                 : Call{};
    }
    // The socket's file stays when its process has gone.
    return decode_creation(real, attempt.paths);
  }
  if (const auto entry = allowed_.find(real); entry != allowed_.end()) {
    return allow_outside(attempt, entry->second);
  }
  const bool looks_up_names = std::ranges::any_of(kNameServices, [&](auto folder) { return is_within(real, folder); });
  return zone != Zone::kForbidden || looks_up_names || real == "/dev/log" ? Call{} : refusal(real);
}

Call Network::reach_abstract(const Attempt& attempt, const std::string& name) {
  if (const auto entry = allowed_.find(name); entry != allowed_.end()) {
    return allow_outside(attempt, entry->second);
  }
  const std::set<std::string> listeners = sockets_named(name);
  return holds_any(attempt.threads(), listeners) ? Call{} : refusal(listeners.empty() ? "" : name);
}

Call Network::reach_internet(const Attempt& attempt, const std::string& host, std::uint16_t port) {
  if (host == "127.0.0.1" && sink_ports_.contains(port)) {
    return {.socket = attempt.tracee.target_of(attempt.fd),
            .sink_port = attempt.is_datagram() ? std::uint16_t{0} : port};
  }
  if (const auto entry = allowed_.find(endpoint(host, port)); entry != allowed_.end()) {
    return allow_outside(attempt, entry->second);
  }
  if (port == kDnsPort) {
    return {};
  }
  const bool datagram = attempt.is_datagram();
  const bool local = is_this_machine(host);
  if (local && holds_any(attempt.threads(), sockets_on(port, SocketEnd::kListening, datagram))) {
    return {};
  }
  // getaddrinfo connects datagram sockets only to rank addresses, and "localhost" tries ::1 before a sink's address.
  const bool harmless = (datagram && attempt.syscall.family == Family::kConnect && (local || port == 0)) ||
                        (local && sink_ports_.contains(port));
  return refusal(harmless ? "" : endpoint(host, port));
}

Call Network::allow_outside(const Attempt& attempt, const std::string& entry) {
  if (attempt.syscall.family != Family::kConnect) {
    return send_to(entry);
  }
  outside_sockets_[attempt.tracee.target_of(attempt.fd)] = entry;
  return {};
}

}  // namespace samesink
