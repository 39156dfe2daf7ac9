#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/relay/label.h"
#include "adapters/relay/variable.h"
#include "adapters/sinks/http/exchange.h"
#include "adapters/sinks/http/rows.h"
#include "adapters/sinks/http/stand_in.h"
#include "adapters/sinks/http/store.h"
#include "adapters/sinks/sink.h"

namespace samesink {
namespace http {
namespace {

constexpr int kOk = 200;
constexpr int kNoContent = 204;
constexpr int kNotModified = 304;
constexpr int kFirstError = 400;
constexpr int kUnprocessable = 422;
constexpr int kLastStatus = 599;

/// One entry of `replies`.
struct Rule {
  std::string method;  ///< In lower case; empty for any.
  std::string path;
  Response response;
};

struct Settings {
  std::string variable;
  std::string idempotency_header;  ///< In lower case.
  std::string idempotency_field;
  bool merges_patches = false;
  std::optional<Command> serve;
  std::vector<Rule> rules;
};

Rule read_rule(const TomlTable& table) {
  table.allow_only({"method", "path", "status", "body"});
  Rule rule{.method = table.choice("method", {"get", "head", "post", "put", "patch", "delete", "options"}).value_or(""),
            .path = table.string("path").value_or("*")};
  if (!rule.path.starts_with('/') && !rule.path.starts_with('*')) {
    table.fail("path", "must begin with / or *", "it is a glob over the URL's path, such as \"/orders/*\"");
  }
  Response& response = rule.response;
  response.status = static_cast<int>(table.integer("status", kOk, kLastStatus).value_or(kOk));
  const bool bodiless = response.status == kNoContent || response.status == kNotModified;
  response.body = table.string("body").value_or(bodiless ? "" : response.body);
  if (bodiless && !response.body.empty()) {
    table.fail("body", fmt::format("cannot go with status {}, which has none", response.status));
  }
  if (!json_value(response.body)) {
    response.content_type = "text/plain; charset=utf-8";
  }
  return rule;
}

/// What the client gets in place of the real response.
std::optional<Response> response_for(Ruling ruling) {
  if (ruling == Ruling::kDrop) {
    return std::nullopt;
  }
  return Response{.status = static_cast<int>(ruling), .body = R"({"error":"injected by samesink"})"};
}

class HttpSink final : public Sink {
 public:
  HttpSink(const std::string& name, const Settings& settings, const SinkContext& context)
      : label_{name, {}},
        settings_(settings),
        stand_in_([&settings, options_for = context.options_for] { return options_for(*settings.serve); }),
        listener_(*context.gate, [this](Caller& caller) {
          serve_connection(caller, [&](const Request& request) { return answer(caller, request); });
        }) {}

  Snapshot snapshot() override {
    Snapshot snapshot = store().snapshot();
    snapshot.warnings = listener_.warnings();
    return snapshot;
  }

  Environment environment() const override {
    return settings_.variable.empty() ? Environment{}
                                      : Environment{{settings_.variable, fmt::format("http://127.0.0.1:{}", port())}};
  }
  std::uint16_t port() const override { return listener_.port(); }

  void quiesce() override {
    listener_.close_connections();
    stand_in_.stop();
  }
  void require_alive() const override { listener_.rethrow_failure(); }
  std::shared_ptr<const SinkState> capture(bool /*mid_run*/) override { return store().capture(); }
  void restore(const SinkState& state) override { store().restore(state); }

 private:
  Store& store() {
    listener_.rethrow_failure();
    return store_;
  }

  Response usual_response(const Request& request) const {
    const auto rule = std::ranges::find_if(settings_.rules, [&](const Rule& candidate) {
      return (candidate.method.empty() || candidate.method == lower_case(request.method)) &&
             glob_matches(candidate.path, request.path);
    });
    return rule == settings_.rules.end() ? Response() : rule->response;
  }

  std::optional<Change> change_of(const Request& request) const {
    using Kind = Change::Kind;
    if (any_glob_matches({"GET", "HEAD", "OPTIONS", "TRACE", "QUERY", "SEARCH", "PROPFIND", "REPORT"},
                         request.method)) {
      return std::nullopt;
    }
    if (request.method == "PUT") {
      return Change{Kind::kSet, request.path, rows_of(request)};
    }
    if (request.method == "DELETE") {
      return Change{Kind::kRemove, request.path};
    }
    const std::string key = request.header(settings_.idempotency_header);
    if (request.method == "PATCH" && settings_.merges_patches) {
      return Change{Kind::kMerge, request.path, rows_of(request), key};
    }
    return Change{Kind::kAdd, request.path, rows_of(request), key, settings_.idempotency_field};
  }

  std::optional<Response> answer(Caller& caller, const Request& request) {
    Response response = usual_response(request);
    std::optional<Change> change = response.status < kFirstError ? change_of(request) : std::nullopt;
    Hasher content;
    content.add(request.method).add(request.path).add(request.query).add(request.body);
    const Effect effect{.label = label_(request.method + " " + request.path),
                        .sink = label_.sink,
                        .commits = change.has_value(),
                        .reads_only = !change && !settings_.serve,
                        .takes_status = true,
                        .content = content.add(request.header(settings_.idempotency_header)).digest()};
    if (const Ruling ruling = caller.admit(effect); ruling != Ruling::kProceed) {
      return response_for(ruling);
    }
    const Ruling ruling = caller.carry_out([&] {
      if (settings_.serve) {
        response = stand_in_.forward(request);
      } else if (change && !store_.apply(*std::move(change))) {
        response = {.status = kUnprocessable,
                    .body = R"({"error":"this idempotency key was used for another request"})"};
        caller.warn(
            "an idempotency key came again with another path or body, and that request got 422 and was not applied");
      }
    });
    return ruling == Ruling::kProceed ? std::move(response) : response_for(ruling);
  }

  Labeller label_;
  const Settings& settings_;
  Store store_;
  StandIn stand_in_;
  Listener listener_;
};

class HttpType final : public SinkType {
 public:
  HttpType(const std::string& name, const TomlTable& table)
      : SinkType(read_sink_spec(
            name, table, {"env", "address", "idempotency_header", "idempotency_field", "patch", "serve", "replies"})),
        settings_{
            .variable = read_url_variable(table, table.has("address") ? std::optional<std::string>("") : std::nullopt),
            .idempotency_header = lower_case(trim(table.string("idempotency_header").value_or(""))),
            .idempotency_field = table.string("idempotency_field").value_or(""),
            .merges_patches = table.choice("patch", {"append", "merge"}) == "merge",
            .serve = table.command("serve")} {
    for (const char* key : {"idempotency_header", "idempotency_field", "patch", "replies"}) {
      if (settings_.serve && table.has(key)) {
        table.fail(key, "has no use beside serve", "the stand-in decides what a request does");
      }
    }
    std::ranges::transform(table.tables("replies"), std::back_inserter(settings_.rules), read_rule);
  }

  Traits traits() const override {
    return {.server = true, .http = true, .changes_files = settings_.serve.has_value()};
  }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<HttpSink>(spec().name, settings_, context);
  }

 private:
  Settings settings_;
};

}  // namespace
}  // namespace http

std::unique_ptr<SinkType> read_http_sink(const std::string& name, const TomlTable& table) {
  return std::make_unique<http::HttpType>(name, table);
}

}  // namespace samesink
