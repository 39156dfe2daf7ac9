#include "adapters/sinks/python/host.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <boost/algorithm/hex.hpp>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"

namespace samesink::python {
namespace {

/// So long a call is let finish after an interruption, since clearing up makes calls too.
constexpr std::chrono::seconds kBriefCall{1};
constexpr std::chrono::minutes kLongestCall{10};

Value value_from(const std::string& kind, const std::string& text) {
  if (kind == "json") {
    return json_value(text).value_or(Value::of_text(text));
  }
  if (kind == "float") {
    return Value::of_float(std::strtod(text.c_str(), nullptr));
  }
  if (kind == "decimal") {
    return Value::of_decimal(text);
  }
  return kind == "bytes" ? Value{Value::Kind::kBytes, boost::algorithm::unhex(text)} : Value::of_text(text);
}

}  // namespace

Host::Host(const Installation& installation, const std::filesystem::path& scratch)
    : name_(installation.name), log_(memory_file()) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("cannot connect to " + name_);
  }
  wire_.emplace(UniqueFd(ends[0]));
  {
    const UniqueFd theirs(ends[1]);
    SpawnOptions options{.argv = {installation.python, installation.script},
                         .directory = scratch,
                         .output = theirs.get(),
                         .errors = log_.get()};
    std::erase_if(options.environment, [](const auto& variable) {
      return any_glob_matches({"AWS_*", "MOTO_*", "SNOWFLAKE_*", "FAKESNOW_*", "PYICEBERG_*"}, variable.first);
    });
    options.environment["TMPDIR"] = scratch;
    options.environment.insert({{"AWS_EC2_METADATA_DISABLED", "true"},
                                {"AWS_CONFIG_FILE", "/dev/null"},
                                {"AWS_SHARED_CREDENTIALS_FILE", "/dev/null"}});
    clock_.install(options);
    process_.emplace(options);
  }
  clock_.calibrate([&] { return call("time").result.get<std::int64_t>(); });
  // The script's imports may have been under way while the clock was being tried.
  call("start");
}

void Host::fail() const { throw UserError(name_ + " has ended", "it printed:\n" + last_lines_in(log_.get())); }

void Host::require_alive() const {
  if (process_.value().wait_for({})) {
    fail();
  }
}

void Host::await_more() {
  if (wire_.value().ended()) {
    fail();
  }
  Wire::await({&*wire_}, -1, std::chrono::milliseconds(100));
  require_patience();
}

void Host::require_patience() const {
  const auto waited = std::chrono::steady_clock::now() - asked_at_.value();
  if (waited > kLongestCall) {
    throw UserError(name_ + " has worked on one request for ten minutes", "look for a query that never ends");
  }
  if (waited > kBriefCall) {
    throw_if_interrupted();
  }
}

Host::Reply Host::call(const std::string& method, const Json& arguments, std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  Wire& wire = wire_.value();
  if (asked_at_) {
    // An earlier call was given up, and its reply would be taken for this one's.
    require_patience();
    fail();
  }
  asked_at_ = std::chrono::steady_clock::now();
  const Json head = {{"method", method}, {"arguments", arguments}, {"size", bytes.size()}};
  wire.send(head.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n");
  wire.send(bytes);
  std::size_t end = 0;
  for (std::size_t searched = 0; (end = wire.received().find('\n', searched)) == std::string_view::npos;) {
    searched = wire.received().size();
    await_more();
  }
  Json reply = Json::parse(wire.received().substr(0, end));
  wire.consume(end + 1);
  const auto size = reply.at("size").get<std::size_t>();
  while (wire.received().size() < size) {
    await_more();
  }
  std::string rest(wire.received().substr(0, size));
  wire.consume(size);
  asked_at_.reset();
  if (reply.contains("error")) {
    throw UserError(reply.at("error").get<std::string>(), reply.at("hint").get<std::string>());
  }
  return {std::move(reply.at("result")), std::move(rest)};
}

Table table_from(const Json& table) {
  Table rows;
  rows.key = table.at("key").get<std::vector<std::string>>();
  rows.generated = table.value("generated", std::vector<std::string>{});
  for (const Json& column : table.at("columns")) {
    rows.kind = Table::Kind::kRelation;
    rows.column(column.get<std::string>());
  }
  for (const Json& row : table.at("rows")) {
    Fields fields;
    for (const Json& cell : row) {
      const auto [name, kind, text] = cell.get<std::array<std::string, 3>>();
      const Fields own = kind == "members" ? json_fields(text).value_or(Fields{{name, Value::of_text(text)}})
                                           : Fields{{name, value_from(kind, text)}};
      for (const auto& [member, value] : own) {
        const bool is_taken = std::ranges::count(fields, member, &Fields::value_type::first) > 0;
        fields.emplace_back(is_taken ? fmt::format("{}.{}", name, member) : member, value);
      }
    }
    rows.add(fields);
  }
  return rows;
}

void add_reading(const Json& reading, Snapshot& snapshot) {
  for (const auto& [name, table] : reading.at("tables").items()) {
    snapshot.tables[name] = table_from(table);
  }
  snapshot.unreadable.merge(reading.value("unreadable", std::map<std::string, std::string>{}));
  for (const std::string& warning : reading.value("warnings", std::vector<std::string>{})) {
    snapshot.warnings.push_back(warning);
  }
}

}  // namespace samesink::python
