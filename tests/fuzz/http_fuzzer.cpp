// Whatever a client sends, the connection ends, and what it stored can be captured and restored.

#include <sys/socket.h>

#include <array>
#include <cstdint>

#include "adapters/base/error.h"
#include "adapters/sinks/http/rows.h"
#include "adapters/sinks/http/store.h"

namespace samesink::http {
namespace {

class OpenGate final : public Gate {
 public:
  Client connected(std::uint16_t /*port*/) override { return 0; }
  Ruling admit(Client /*client*/, const Effect& /*request*/) override { return Ruling::kProceed; }
  void waiting(Client /*client*/) override {}
  Ruling finish(Client /*client*/) override { return Ruling::kProceed; }
  void polled(Client /*client*/, const std::string& /*sink*/) override {}
  bool is_gone(Client /*client*/) override { return false; }
};

/// A connection whose client has sent as much of `bytes` as fits, and gone.
UniqueFd connection_with(std::string_view bytes) {
  std::array<int, 2> ends{};
  require(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0, "there is a socket pair");
  const UniqueFd client(ends[0]);
  require(::send(client.get(), bytes.data(), bytes.size(), MSG_DONTWAIT) >= 0, "the bytes are sent");
  return UniqueFd(ends[1]);
}

void check(std::string_view bytes) {
  OpenGate gate;
  Store store;
  Caller caller{Wire(connection_with(bytes)), gate, 0, -1, [](const std::string& /*warning*/) {}};
  serve_connection(caller, [&](const Request& request) {
    const std::vector<Fields> rows = rows_of(request);
    for (const Fields& row : rows) {
      require(!row.empty(), "a row has a column");
    }
    const Change::Kind kind = request.method == "PUT" ? Change::Kind::kSet : Change::Kind::kAdd;
    std::ignore = store.apply({kind, request.path, rows, request.header("idempotency-key")});
    return Response();
  });
  const std::shared_ptr<const SinkState> state = store.capture();
  Store restored;
  restored.restore(*state);
  require(restored.capture()->digest == state->digest, "a restored store is the same");
  require(restored.snapshot().tables.size() == store.snapshot().tables.size(), "a restored store has every path");
}

}  // namespace
}  // namespace samesink::http

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  samesink::http::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
