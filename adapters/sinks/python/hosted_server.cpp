#include "adapters/sinks/python/hosted_server.h"

#include "scenarios/action.h"

namespace samesink::python {
namespace {

constexpr std::chrono::milliseconds kBetweenTries{20};

struct Pickled final : SinkState {
  std::string content;
};

http::Response response_from(Host::Reply reply) {
  return {.status = reply.result.at("status").get<int>(),
          .body = std::move(reply.bytes),
          .content_type = reply.result.at("type").get<std::string>(),
          .headers = reply.result.at("headers").get<std::vector<std::pair<std::string, std::string>>>()};
}

}  // namespace

HostedServer::HostedServer(const std::string& name, const Installation& installation, const SinkContext& context)
    : label_{name, {}}, host_(installation, context.scratch), listener_(*context.gate, [this](Caller& caller) {
        http::serve_connection(caller, [&](const http::Request& request) { return answer(caller, request); }, false);
      }) {}

Snapshot HostedServer::snapshot() {
  listener_.rethrow_failure();
  Snapshot snapshot{.warnings = listener_.warnings()};
  add_reading(host_.call("read").result, snapshot);
  return snapshot;
}

void HostedServer::quiesce() {
  listener_.close_connections();
  host_.call("end_runs");
}

void HostedServer::require_alive() const {
  host_.require_alive();
  listener_.rethrow_failure();
}

std::shared_ptr<const SinkState> HostedServer::capture(bool /*mid_run*/) {
  Host::Reply reply = host_.call("capture");
  auto state = std::make_shared<Pickled>();
  state->digest = digest_of(reply.result.get<std::string>());
  state->bytes = reply.bytes.size();
  state->content = std::move(reply.bytes);
  return state;
}

void HostedServer::restore(const SinkState& state) {
  host_.call("restore", Json::object(), dynamic_cast<const Pickled&>(state).content);
}

std::optional<http::Response> HostedServer::apply(Caller& caller, Json head, const std::string& body) {
  for (std::chrono::milliseconds waited{};; waited += kBetweenTries) {
    head["waited"] = std::chrono::duration<double>(waited).count();
    if (Host::Reply reply = host_.call("answer", head, body); !reply.result.is_null()) {
      return response_from(std::move(reply));
    }
    if (waited.count() == 0) {
      caller.gate.waiting(caller.id);
    }
    if (!Wire::await({&caller.wire}, caller.stop, kBetweenTries) || caller.wire.hung_up()) {
      return std::nullopt;
    }
  }
}

std::optional<http::Response> HostedServer::refuse(Ruling ruling, Json head, const std::string& body) {
  const int code = static_cast<int>(ruling);
  if (code == kRefuseFirst || code == kRefuseLast) {
    head["refused"] = code == kRefuseFirst ? 0 : -1;
    return response_from(host_.call("answer_in_part", head, body));
  }
  head["status"] = code;
  return ruling == Ruling::kDrop ? std::nullopt : std::optional(response_from(host_.call("throttle", head, body)));
}

std::optional<http::Response> HostedServer::answer(Caller& caller, const http::Request& request) {
  const Json head = {
      {"request", {{"method", request.method}, {"target", request.target}, {"headers", request.headers}}}};
  const Json about = host_.call("describe", head, request.body).result;
  if (about.is_null()) {
    return apply(caller, head, request.body);
  }
  const Effect effect{.label = label_(about.at("label").get<std::string>()),
                      .sink = label_.sink,
                      .commits = about.value("commits", false),
                      .reads_only = about.value("reads_only", false),
                      .takes_status = true,
                      .is_batch = about.value("is_batch", false),
                      .acknowledges = about.value("acknowledges", false),
                      .content = digest_of(about.at("content").get<std::string>())};
  if (const Ruling ruling = caller.admit(effect); ruling != Ruling::kProceed) {
    return refuse(ruling, head, request.body);
  }
  std::optional<http::Response> response;
  const Ruling ruling = caller.carry_out([&] { response = apply(caller, head, request.body); });
  if (ruling == Ruling::kProceed) {
    return response;
  }
  host_.call("lose_reply");
  return refuse(ruling, head, request.body);
}

}  // namespace samesink::python
