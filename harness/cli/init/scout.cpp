#include "harness/cli/init/scout.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <list>
#include <map>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/relay/socket.h"

namespace samesink {
namespace {

using namespace std::string_literals;

/// A client that has said nothing for this long is waiting for the server.
constexpr std::chrono::milliseconds kSilence{500};

/// Gives each name that it is asked for an IPv4 address of its own, on loopback.
class NameServer {
 public:
  NameServer() : socket_(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    const sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (!socket_.valid() || ::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      throw_errno("cannot listen on 127.0.0.1");
    }
  }

  [[nodiscard]] std::uint16_t port() const { return local_port(socket_.get()); }
  [[nodiscard]] std::string name_of(const std::string& host) const {
    return names_.contains(host) ? names_.at(host) : host;
  }

  void serve() {
    std::array<char, 512> query{};
    sockaddr_storage storage{};
    socklen_t size = sizeof storage;
    auto* asker = reinterpret_cast<sockaddr*>(&storage);
    for (ssize_t got = 0; (got = ::recvfrom(socket_.get(), query.data(), query.size(), 0, asker, &size)) > 0;) {
      const std::string reply = answer({query.data(), static_cast<std::size_t>(got)});
      ::sendto(socket_.get(), reply.data(), reply.size(), 0, asker, size);
    }
  }

 private:
  std::string answer(const std::string& query) {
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
      const auto number = static_cast<unsigned char>(names_.size() + 1);
      names_[fmt::format("127.83.1.{}", number)] = lower_case(join(labels, "."));
      reply += "\xc0\x0c\0\1\0\1\0\0\0\0\0\4\x7f\x53\1"s + static_cast<char>(number);
    }
    return reply;
  }

  UniqueFd socket_;
  std::map<std::string, std::string> names_;
};

/// Nothing here may block: the pipeline's calls wait for the thread that calls it.
class Doors {
 public:
  explicit Doors(std::vector<Address> passed_over) : passed_over_(std::move(passed_over)) {}

  std::uint16_t port_for(const Address& address, bool datagram) {
    if (datagram) {
      return names_.port();
    }
    UniqueFd& listener = listeners_[{names_.name_of(address.host), address.port}];
    if (!listener.valid()) {
      listener = listen_on_loopback();
    }
    return local_port(listener.get());
  }

  void serve() {
    names_.serve();
    for (const auto& [address, listener] : listeners_) {
      for (UniqueFd socket; (socket = accept_waiting(listener.get())).valid();) {
        if (std::ranges::count(passed_over_, address) == 0) {
          guests_.push_back({std::move(socket), Greeting(address)});
        }
      }
    }
    std::erase_if(guests_, has_left);
  }

 private:
  struct Guest {
    UniqueFd socket;
    Greeting greeting;
    std::chrono::steady_clock::time_point arrival = std::chrono::steady_clock::now();
  };

  /// One that leaves without a word was only asking whether the port is open.
  static bool has_left(Guest& guest) {
    std::array<char, 4096> bytes{};
    const ssize_t got = ::recv(guest.socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    const bool hung_up = got == 0 || (got < 0 && errno != EAGAIN);
    std::string reply;
    if (got > 0) {
      reply = guest.greeting.hear({bytes.data(), static_cast<std::size_t>(got)});
    } else if (std::chrono::steady_clock::now() - guest.arrival > kSilence) {
      reply = guest.greeting.hear_silence();
    }
    if (guest.greeting.is_over() || (hung_up && !guest.greeting.visit().type.empty())) {
      throw NewServer(guest.greeting.visit());
    }
    ::send(guest.socket.get(), reply.data(), reply.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    return hung_up;
  }

  std::vector<Address> passed_over_;
  NameServer names_;
  std::map<Address, UniqueFd> listeners_;
  std::list<Guest> guests_;
};

class Scout final : public Sink {
 public:
  explicit Scout(const std::vector<Address>& passed_over) : doors_(std::make_unique<Doors>(passed_over)) {}

  Snapshot snapshot() override { return {}; }
  std::uint16_t divert(const Address& address, bool datagram) override { return doors_->port_for(address, datagram); }
  void require_alive() const override { doors_->serve(); }
  void quiesce() override { doors_->serve(); }

  /// A name must be asked for as the pipeline spells it, and a connection made with no proxy between.
  [[nodiscard]] Environment environment() const override {
    return {{"LOCALDOMAIN", "."},
            {"no_proxy", "*"},
            {"NO_PROXY", "*"},
            {"PGHOST", kUsualHost},
            {"PGPORT", "5432"},
            {"PGUSER", kUsualLogin},
            {"PGPASSWORD", kUsualLogin},
            {"PGDATABASE", kUsualLogin},
            {"AWS_ENDPOINT_URL", fmt::format("http://{}:4566", kUsualHost)},
            {"AWS_REGION", "us-east-1"},
            {"AWS_DEFAULT_REGION", "us-east-1"},
            {"AWS_ACCESS_KEY_ID", kUsualLogin},
            {"AWS_SECRET_ACCESS_KEY", kUsualLogin},
            {"AWS_ALLOW_HTTP", "true"},
            {"AWS_EC2_METADATA_DISABLED", "true"}};
  }

 private:
  std::unique_ptr<Doors> doors_;
};

class ScoutType final : public SinkType {
 public:
  explicit ScoutType(std::vector<Address> passed_over)
      : SinkType({.name = "(scout)", .compare = false}), passed_over_(std::move(passed_over)) {}

  [[nodiscard]] Traits traits() const override { return {.diverts = true}; }
  [[nodiscard]] bool replaces_variable(const std::string& name) const override { return name.starts_with("AWS_"); }
  std::unique_ptr<Sink> open(const SinkContext& /*context*/) override { return std::make_unique<Scout>(passed_over_); }

 private:
  std::vector<Address> passed_over_;
};

}  // namespace

std::unique_ptr<SinkType> make_scout(std::vector<Address> passed_over) {
  return std::make_unique<ScoutType>(std::move(passed_over));
}

}  // namespace samesink
