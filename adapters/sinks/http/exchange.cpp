#include "adapters/sinks/http/exchange.h"

#include <httplib.h>

#include <algorithm>
#include <exception>
#include <limits>

#include "adapters/sinks/http/head.h"
#include "scenarios/action.h"

namespace samesink::http {
namespace {

/// Shows httplib the caller's connection. Some methods lack `override`, since only some of its versions have them.
class CallerStream final : public httplib::Stream {
 public:
  explicit CallerStream(Caller& caller) : wire_(caller.wire), stop_(caller.stop) {}

  /// From now on nothing is read or written.
  void drop() { dropped_ = true; }
  [[nodiscard]] bool dropped() const { return dropped_; }

  /// The next request's head, or at once whatever cannot start one. Empty if the connection ends first.
  std::string take_head() {
    constexpr std::string_view kEnd = "\r\n\r\n";
    while (!dropped_) {
      wire_.consume(std::min(wire_.received().find_first_not_of("\r\n"), wire_.received().size()));
      const std::string_view received = wire_.received();
      if (!received.empty() && !starts_like_request(received)) {
        return std::string(received);
      }
      if (const std::size_t end = received.find(kEnd); end != std::string_view::npos) {
        wire_.consume(end + kEnd.size());
        return std::string(received.substr(0, end + kEnd.size()));
      }
      check_message_size(received.size());
      dropped_ = wire_.ended() || !Wire::await({&wire_}, stop_);
    }
    return "";
  }

  /// These bytes are read before any more of the caller's.
  void put_back(std::string bytes) { put_back_ = std::move(bytes); }

  ssize_t read(char* bytes, std::size_t size) override {
    if (!put_back_.empty()) {
      const std::size_t copied = put_back_.copy(bytes, size);
      put_back_.erase(0, copied);
      return static_cast<ssize_t>(copied);
    }
    while (!dropped_ && wire_.received().empty()) {
      dropped_ = wire_.ended() || !Wire::await({&wire_}, stop_);
    }
    if (dropped_) {
      return -1;
    }
    const std::size_t copied = wire_.received().copy(bytes, size);
    wire_.consume(copied);
    return static_cast<ssize_t>(copied);
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    if (!dropped_) {
      wire_.send({bytes, size});
    }
    while (!dropped_ && wire_.sending()) {
      dropped_ = !Wire::await({&wire_}, stop_);
    }
    return dropped_ ? -1 : static_cast<ssize_t>(size);
  }

  [[nodiscard]] bool is_readable() const override { return !dropped_; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  // NOLINTBEGIN(modernize-use-override)
  [[nodiscard]] bool is_writable() const { return !dropped_; }
  [[nodiscard]] bool wait_readable() const { return !dropped_; }
  [[nodiscard]] bool wait_writable() const { return !dropped_; }
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  [[nodiscard]] std::time_t duration() const { return 0; }
  // NOLINTEND(modernize-use-override)
  /// httplib only checks that this would fit in an fd_set.
  [[nodiscard]] socket_t socket() const override { return 0; }

 private:
  Wire& wire_;
  int stop_;
  std::string put_back_;
  bool dropped_ = false;
};

/// httplib's own loop would accept connections itself, in threads that we could not order or cut off.
class Session final : public httplib::Server {
 public:
  Session(Caller& caller, const Answer& answer, bool decompresses)
      : caller_(caller), stream_(caller), answer_(answer), decompresses_(decompresses) {
    const std::string any_path = "[\\s\\S]*";
    const Handler handler = [this](const httplib::Request& request, httplib::Response& response) {
      respond(request, response);
    };
    Post(any_path, handler);
    Get(any_path, handler);
    set_payload_max_length(kLargestMessage);
    set_keep_alive_max_count(std::numeric_limits<int>::max());
    set_keep_alive_timeout(std::chrono::seconds(std::chrono::hours(1)).count());
  }

  void run() {
    while (serve_one()) {
    }
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  /// Whether another request may follow.
  bool serve_one() {
    const std::string text = stream_.take_head();
    std::optional<Head> head = read_head(text, decompresses_);
    bool closed = false;
    answered_ = false;
    if (head) {
      request_ = std::move(head->request);
      stream_.put_back(std::move(head->plain));
      closed = !process(*this, closed) || closed;
    }
    // After such a request there is no telling where the next one starts.
    if (!answered_ && !stream_.dropped()) {
      caller_.warn(head ? "a request was refused and not recorded, because its body is malformed, too large, or in an "
                          "unknown Content-Encoding"
                        : "a connection was closed and nothing recorded, because it did not speak plain HTTP/1");
    }
    return answered_ && !closed;
  }

  template <typename Self>
  static bool process(Self& self, bool& closed) {
    const std::function<void(httplib::Request&)> note;
    // Later versions of httplib take the two addresses as well.
    if constexpr (requires { self.process_request(self.stream_, false, closed, note); }) {
      return self.process_request(self.stream_, false, closed, note);
    } else {
      return self.process_request(self.stream_, "", 0, "", 0, false, closed, note);
    }
  }

  void respond(const httplib::Request& whole, httplib::Response& response) {
    request_.body = whole.body;
    std::optional<Response> answer;
    try {
      answer = stream_.dropped() ? std::nullopt : answer_(request_);
    } catch (...) {
      failure_ = std::current_exception();  // httplib would turn it into a 500.
    }
    if (!answer) {
      stream_.drop();
      return;
    }
    answered_ = true;
    response.status = answer->status;
    response.body = answer->body;
    response.set_header("Content-Type", answer->content_type);
    for (const auto& [name, value] : answer->headers) {
      response.set_header(name, value);
    }
    if ((answer->status == kTooManyRequests || answer->status == kServiceUnavailable) &&
        !response.has_header("Retry-After")) {
      response.set_header("Retry-After", "0");
    }
  }

  Caller& caller_;
  CallerStream stream_;
  const Answer& answer_;
  bool decompresses_;
  Request request_;
  bool answered_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void serve_connection(Caller& caller, const Answer& answer, bool decompresses) {
  Session(caller, answer, decompresses).run();
}

}  // namespace samesink::http
