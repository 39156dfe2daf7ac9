#include "adapters/relay/listener.h"

#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "adapters/os/files.h"
#include "adapters/relay/ports.h"
#include "adapters/relay/socket.h"

namespace samesink {
namespace {

UniqueFd make_event() {
  UniqueFd event(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!event.valid()) {
    throw_errno("cannot make an event");
  }
  return event;
}

}  // namespace

Ruling Caller::admit(const Effect& request) {
  const Ruling ruling = gate.admit(id, request);
  if (ruling != Ruling::kDefer) {
    return ruling;
  }
  wire.stop_sending();
  return gate.admit(id, request);
}

Ruling Caller::carry_out(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    static_cast<void>(gate.finish(id));
    throw;
  }
  return gate.finish(id);
}

bool Caller::look(const std::vector<Effect>& looks) {
  return std::ranges::all_of(looks, [&](const Effect& one) {
    return gate.admit(id, one) == Ruling::kProceed && gate.finish(id) == Ruling::kProceed;
  });
}

Listener::Listener(Gate& gate, Serve serve)
    : gate_(gate),
      serve_(std::move(serve)),
      socket_(listen_on_loopback()),
      port_(local_port(socket_.get())),
      stop_connections_(make_event()),
      stop_accepting_(make_event()),
      acceptor_([this] { accept_until_closed(); }) {}

Listener::~Listener() {
  ::eventfd_write(stop_accepting_.get(), 1);
  acceptor_.join();
  join_connections();
}

void Listener::close_connections() {
  rethrow_failure();
  const std::lock_guard lock(accepting_);
  while (accept_waiting(socket_.get()).valid()) {
    static_cast<void>(gate_.connected(port_));
  }
  join_connections();
  rethrow_failure();
}

void Listener::rethrow_failure() const {
  const std::lock_guard lock(failing_);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

std::vector<std::string> Listener::warnings() const {
  const std::lock_guard lock(warning_);
  return {warnings_.begin(), warnings_.end()};
}

void Listener::accept_until_closed() {
  try {
    std::array<pollfd, 2> states{{{socket_.get(), POLLIN, 0}, {stop_accepting_.get(), POLLIN, 0}}};
    while (TEMP_FAILURE_RETRY(::poll(states.data(), states.size(), -1)) > 0 && states[1].revents == 0) {
      const std::lock_guard lock(accepting_);
      if (UniqueFd socket = accept_waiting(socket_.get()); socket.valid()) {
        start(std::move(socket));
      }
    }
  } catch (...) {
    hold_failure();
    // Clients are refused from now on, instead of waiting for their timeout.
    ::shutdown(socket_.get(), SHUT_RDWR);
  }
}

void Listener::start(UniqueFd socket) {
  const Gate::Client id = gate_.connected(port_);
  std::erase_if(connections_, [](Connection& connection) {
    const bool over = connection.over;
    if (over) {
      connection.thread.join();
    }
    return over;
  });
  // Listed only once its thread exists, so that every listed thread can be joined.
  std::list<Connection> added(1);
  added.front().thread = std::thread([this, id, &over = added.front().over, socket = std::move(socket)]() mutable {
    const auto warn = [this](const std::string& text) {
      const std::lock_guard lock(warning_);
      warnings_.insert(text);
    };
    Caller caller{Wire(std::move(socket)), gate_, id, stop_connections_.get(), warn};
    try {
      serve_(caller);
    } catch (...) {
      hold_failure();
    }
    over = true;
  });
  connections_.splice(connections_.end(), added);
}

void Listener::join_connections() {
  ::eventfd_write(stop_connections_.get(), 1);
  for (Connection& connection : connections_) {
    connection.thread.join();
  }
  connections_.clear();
  eventfd_t count = 0;
  ::eventfd_read(stop_connections_.get(), &count);
}

void Listener::hold_failure() {
  const std::lock_guard lock(failing_);
  if (!failure_) {
    failure_ = std::current_exception();
  }
}

}  // namespace samesink
