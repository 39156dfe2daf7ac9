#include "harness/cli/init/scout.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <list>
#include <map>

#include "adapters/relay/ports.h"
#include "adapters/relay/socket.h"
#include "adapters/sinks/python/aws.h"
#include "harness/cli/init/name_server.h"

namespace samesink {
namespace {

/// A client that has said nothing for this long is waiting for the server.
constexpr std::chrono::milliseconds kSilence{500};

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
    Environment variables = {{"LOCALDOMAIN", "."},        {"no_proxy", "*"},          {"NO_PROXY", "*"},
                             {"PGHOST", kUsualHost},      {"PGPORT", "5432"},         {"PGUSER", kUsualLogin},
                             {"PGPASSWORD", kUsualLogin}, {"PGDATABASE", kUsualLogin}};
    variables.merge(aws_variables(fmt::format("http://{}:4566", kUsualHost)));
    return variables;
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
