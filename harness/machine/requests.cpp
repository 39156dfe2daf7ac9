#include "harness/machine/requests.h"

#include <algorithm>
#include <utility>

#include "adapters/base/error.h"

namespace samesink {

Gate::Client Requests::connected(std::uint16_t port) {
  const std::scoped_lock lock(mutex_);
  ++last_client_;
  if (std::deque<int>& expected = expected_[port]; !expected.empty()) {
    runs_[last_client_] = expected.front();
    expected.pop_front();
    answered_.notify_all();
  } else if (closing_ || alarm_ != nullptr) {
    runs_[last_client_] = closing_ ? kDismissed : 0;  // An untraced run announces nothing.
  }
  return last_client_;
}

Ruling Requests::admit(Client client, const Effect& request) {
  return ask({.kind = Message::Kind::kAdmit, .client = client, .request = request});
}

void Requests::waiting(Client client) { tell({.kind = Message::Kind::kWaiting, .client = client}); }

void Requests::polled(Client client, const std::string& sink) {
  tell({.kind = Message::Kind::kPolled, .client = client, .request = {.op = Op::kRead, .sink = sink}});
}

bool Requests::is_gone(Client client) {
  const std::scoped_lock lock(mutex_);
  const auto run = runs_.find(client);
  return run != runs_.end() && run->second == kDismissed;
}

void Requests::tell(Message message) {
  const std::scoped_lock lock(mutex_);
  if (const auto run = runs_.find(message.client); run != runs_.end() && run->second != kDismissed) {
    message.run = run->second;
    open_tickets_.push_back(std::make_shared<Message>(std::move(message)));
    alarm_->ring();
  }
}

Ruling Requests::finish(Client client) { return ask({.kind = Message::Kind::kFinish, .client = client}); }

Ruling Requests::ask(Message message) {
  std::unique_lock lock(mutex_);
  const auto run = runs_.find(message.client);
  if (run == runs_.end() || run->second == kDismissed) {
    return run == runs_.end() ? Ruling::kProceed : Ruling::kDrop;
  }
  message.run = run->second;
  const Ticket ticket = open_tickets_.emplace_back(std::make_shared<Message>(std::move(message)));
  while (!ticket->ruling && !ticket->taken) {
    alarm_->ring();
    answered_.wait_for(lock, std::chrono::microseconds(500));
  }
  answered_.wait(lock, [&] { return ticket->ruling.has_value(); });
  return *ticket->ruling;
}

void Requests::open(const Alarm& alarm) {
  const std::scoped_lock lock(mutex_);
  alarm_ = &alarm;
}

void Requests::expect(std::uint16_t port, int run) {
  // Connections are told apart only by their order, so two runs' must never be under way together.
  constexpr std::chrono::seconds kLongestConnect{2};
  std::unique_lock lock(mutex_);
  std::deque<int>& expected = expected_[port];
  const auto is_others = [&](int owner) { return owner != run; };
  answered_.wait_for(lock, kLongestConnect, [&] { return std::ranges::none_of(expected, is_others); });
  std::erase_if(expected, is_others);
  expected.push_back(run);
}

std::vector<Requests::Ticket> Requests::take() {
  const std::scoped_lock lock(mutex_);
  std::vector<Ticket> fresh;
  for (const Ticket& ticket : open_tickets_) {
    if (!std::exchange(ticket->taken, true)) {
      fresh.push_back(ticket);
    }
  }
  std::erase_if(open_tickets_, [](const Ticket& ticket) {
    return ticket->kind == Message::Kind::kWaiting || ticket->kind == Message::Kind::kPolled;
  });
  return fresh;
}

void Requests::answer(const Ticket& ticket, Ruling ruling) {
  {
    const std::scoped_lock lock(mutex_);
    ticket->ruling = ticket->ruling.value_or(ruling);
    std::erase(open_tickets_, ticket);
  }
  answered_.notify_all();
}

Requests::Ticket Requests::answer_and_await(const Ticket& ticket, Ruling ruling) {
  answer(ticket, ruling);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  std::unique_lock lock(mutex_);
  while (std::chrono::steady_clock::now() < deadline) {
    const auto next = std::ranges::find_if(open_tickets_, [&](const Ticket& one) {
      return one->client == ticket->client && one->kind != Message::Kind::kPolled;
    });
    if (next != open_tickets_.end()) {
      return *next;
    }
    answered_.wait_for(lock, std::chrono::microseconds(200));
  }
  return nullptr;
}

Requests::Ticket Requests::defer(const Ticket& ticket) {
  Ticket again = answer_and_await(ticket, Ruling::kDefer);
  require(again != nullptr, "a proxy asks again for a request that is deferred");
  const std::scoped_lock lock(mutex_);
  again->taken = true;
  return again;
}

void Requests::let_through(const Ticket& ticket) { std::ignore = answer_and_await(ticket, Ruling::kProceed); }

void Requests::dismiss(int run) {
  const std::scoped_lock lock(mutex_);
  for (auto& [client, owner] : runs_) {
    owner = owner == run ? kDismissed : owner;
  }
  for (auto& [port, runs] : expected_) {
    std::ranges::replace(runs, run, kDismissed);
  }
  for (const Ticket& ticket : open_tickets_) {
    ticket->ruling = ticket->run == run ? std::optional(Ruling::kDrop) : std::nullopt;
  }
  std::erase_if(open_tickets_, [](const Ticket& ticket) { return ticket->ruling.has_value(); });
  answered_.notify_all();
}

void Requests::close() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  dismiss(0);
  dismiss(1);
  const std::scoped_lock lock(mutex_);
  alarm_ = nullptr;
}

void Requests::forget_connections() {
  const std::scoped_lock lock(mutex_);
  expected_.clear();
  runs_.clear();
  closing_ = false;
}

}  // namespace samesink
