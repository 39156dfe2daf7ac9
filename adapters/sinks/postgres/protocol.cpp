#include "adapters/sinks/postgres/protocol.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <utility>

#include "adapters/base/printable.h"
#include "adapters/relay/wire.h"

namespace samesink::postgres {
namespace {

using namespace std::string_view_literals;

namespace from_client {
constexpr char kBind = 'B';
constexpr char kClose = 'C';
constexpr char kDescribe = 'D';
constexpr char kExecute = 'E';
constexpr char kFunctionCall = 'F';
constexpr char kFlush = 'H';
constexpr char kParse = 'P';
constexpr char kQuery = 'Q';
constexpr char kSync = 'S';
constexpr char kTerminate = 'X';
constexpr char kCopyDone = 'c';
constexpr char kCopyData = 'd';
constexpr char kCopyFail = 'f';
constexpr char kPassword = 'p';
}  // namespace from_client

namespace from_server {
constexpr char kError = 'E';
constexpr char kCopyIn = 'G';
constexpr char kBackendKey = 'K';
constexpr char kReady = 'Z';
/// Each extended-query message is answered last by one of these: ParseComplete, BindComplete, CloseComplete,
/// RowDescription, NoData, CommandComplete, EmptyQueryResponse, PortalSuspended.
constexpr std::string_view kLastAnswers = "123TnCIs";
}  // namespace from_server

constexpr std::size_t kLengthSize = 4;
constexpr std::size_t kHeaderSize = 1 + kLengthSize;
constexpr std::size_t kLongestStartup = 10000;  // The server's own limit.
constexpr std::uint32_t kCancelCode = 80877102;
constexpr std::uint32_t kSslCode = 80877103;
constexpr std::uint32_t kGssCode = 80877104;
constexpr std::string_view kFlushMessage = "H\0\0\0\4"sv;
/// COPY's rows are held back until the last one, or until there are this many bytes of them.
constexpr std::size_t kCopyPortion = std::size_t{16} << 20;

std::uint32_t number_at(std::string_view bytes, std::size_t at) {
  return boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(bytes.data() + at));
}

std::string_view take(std::string_view& input, std::size_t size) {
  const std::string_view taken = input.substr(0, size);
  input.remove_prefix(taken.size());
  return taken;
}

std::string_view take_string(std::string_view& body) {
  const std::string_view text = take(body, body.find('\0'));
  take(body, 1);
  return text;
}

bool is_extended(char type) {
  using namespace from_client;
  return type == kParse || type == kBind || type == kDescribe || type == kExecute || type == kClose;
}

bool is_about_session(const SqlText& sql) {
  return std::ranges::all_of(sql.verbs, [](Verb verb) { return verb == Verb::kSession; });
}

Request refusal(std::string_view sqlstate, const std::string& why) {
  const std::string fields = fmt::format("SFATAL{0}VFATAL{0}C{1}{0}Msamesink: {2}{0}{0}", '\0', sqlstate, why);
  std::string header(kHeaderSize, from_server::kError);
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&header[1]),
                               static_cast<std::uint32_t>(kLengthSize + fields.size()));
  return {.own_answer = header + fields, .closes = true};
}

Request protocol_violation() { return refusal("08P01", "this is not version 3 of the PostgreSQL protocol"); }

}  // namespace

std::optional<Request> Protocol::take_request(std::string_view& input) {
  using namespace from_client;
  if (phase_ == Phase::kOpening) {
    return take_opening(input);
  }
  while (input.size() >= kHeaderSize) {
    const char type = input[0];
    const std::size_t length = number_at(input, 1);
    if (length < kLengthSize || length > kLargestMessage) {
      return protocol_violation();
    }
    if (input.size() <= length) {
      break;
    }
    if (phase_ == Phase::kAuthenticating) {
      // A query that is sent early waits until the server is ready.
      return type == kPassword ? std::optional(Request{.bytes = std::string(take(input, 1 + length))}) : std::nullopt;
    }
    const bool joins_draft =
        type == kSync || type == kFlush || (is_extended(type) && (!draft_.executed || type == kClose));
    if (draft_.answers > 0 && !joins_draft) {
      draft_.bytes += kFlushMessage;
      return close_draft(kFlush);
    }
    const std::string_view message = take(input, 1 + length);
    if (std::optional<Request> request = copy_ == Copy::kNone ? add_message(message) : add_copy_message(message)) {
      return request;
    }
    check_message_size(draft_.bytes.size());
  }
  return std::nullopt;
}

std::optional<Request> Protocol::take_opening(std::string_view& input) {
  if (input.size() < 2 * kLengthSize) {
    return std::nullopt;
  }
  const std::size_t length = number_at(input, 0);
  if (length < 2 * kLengthSize || length > kLongestStartup) {
    return protocol_violation();
  }
  if (input.size() < length) {
    return std::nullopt;
  }
  const std::string_view packet = take(input, length);
  const std::uint32_t code = number_at(packet, kLengthSize);
  if (code == kSslCode || code == kGssCode) {
    return Request{.own_answer = "N"};
  }
  phase_ = Phase::kAuthenticating;
  return code == kCancelCode ? Request{.bytes = std::string(packet), .closes = true} : check_startup(packet);
}

Request Protocol::check_startup(std::string_view packet) const {
  constexpr int kMinorVersionBits = 16;
  if (number_at(packet, kLengthSize) >> kMinorVersionBits != 3) {
    return protocol_violation();
  }
  std::map<std::string_view, std::string_view> parameters;
  for (std::string_view rest = packet.substr(2 * kLengthSize); !rest.empty() && rest[0] != '\0';) {
    const std::string_view name = take_string(rest);
    parameters[name] = take_string(rest);
  }
  const std::string_view asked = parameters["database"].empty() ? parameters["user"] : parameters["database"];
  if (asked != database_) {
    return refusal("3D000", fmt::format("the pipeline may use only the database that PGDATABASE and the sink's URL "
                                        "name, and it asked for \"{}\"; the sink's `database` can give it that name",
                                        asked));
  }
  if (const std::string_view mode = parameters["replication"];
      !mode.empty() && mode != "false" && mode != "off" && mode != "no" && mode != "0") {
    return refusal("0A000", "replication connections are not supported");
  }
  return {.bytes = std::string(packet)};
}

std::optional<Request> Protocol::add_message(std::string_view message) {
  using namespace from_client;
  const char type = message[0];
  if (type == kCopyData || type == kCopyDone || type == kCopyFail) {
    return std::nullopt;  // Left over from a COPY that failed; the server would ignore it too.
  }
  draft_.bytes += message;
  if (!skipping_) {
    note_names(type, message.substr(kHeaderSize));
  }
  if (is_extended(type)) {
    ++draft_.answers;
    return std::nullopt;
  }
  if (type == kQuery || type == kFunctionCall || type == kSync || type == kFlush) {
    return close_draft(type);
  }
  return type == kTerminate ? Request{.bytes = std::exchange(draft_, {}).bytes, .closes = true} : protocol_violation();
}

std::optional<Request> Protocol::add_copy_message(std::string_view message) {
  using namespace from_client;
  const char type = message[0];
  if (type == kSync || type == kFlush) {
    return std::nullopt;  // The server ignores both during a COPY.
  }
  draft_.bytes += message;
  if (type == kCopyData && draft_.bytes.size() < kCopyPortion) {
    return std::nullopt;
  }
  Request request{.bytes = std::exchange(draft_, {}).bytes, .may_wait = true};
  request.effect = {.label = label_("(rows) " + copy_sql_),
                    .sink = label_.sink,
                    .commits = type == kCopyDone && copy_ == Copy::kSimple && copy_commits_,
                    .content = digest_of(request.bytes)};
  if (type == kCopyData) {
    return request;
  }
  if (std::exchange(copy_, Copy::kNone) == Copy::kSimple) {
    ready_due_ = true;
  } else {
    request.bytes += kFlushMessage;
    answers_due_ = 1;
    awaits_commit_ = copy_commits_;
  }
  return request;
}

void Protocol::note_names(char type, std::string_view body) {
  using namespace from_client;
  // SQL's own PREPARE and DECLARE make statements and portals too, unseen.
  const auto look_up = [](const std::map<std::string, SqlText>& known, std::string_view name) {
    const auto found = known.find(std::string(name));
    return found == known.end() ? SqlText{{Verb::kWrite}, fmt::format("EXECUTE {}", name)} : found->second;
  };
  if (type == kQuery) {
    draft_.executed = read_sql(take_string(body));
  } else if (type == kFunctionCall) {
    draft_.executed = {{Verb::kWrite}, "(function call)"};
  } else if (type == kParse) {
    SqlText& statement = statements_[std::string(take_string(body))];
    statement = read_sql(take_string(body));
    draft_.prepared = statement.shown;
    draft_.reads_catalog = draft_.reads_catalog || !is_about_session(statement);
  } else if (type == kBind) {
    SqlText& portal = portals_[std::string(take_string(body))];
    portal = look_up(statements_, take_string(body));
    draft_.prepared = portal.shown;
    draft_.reads_catalog = draft_.reads_catalog || !is_about_session(portal);
  } else if (type == kDescribe) {
    const auto& known = take(body, 1) == "S" ? statements_ : portals_;
    draft_.reads_catalog = draft_.reads_catalog || !is_about_session(look_up(known, take_string(body)));
  } else if (type == kExecute) {
    draft_.executed = look_up(portals_, take_string(body));
  } else if (type == kClose) {
    auto& known = take(body, 1) == "S" ? statements_ : portals_;
    known.erase(std::string(take_string(body)));
  }
}

Request Protocol::close_draft(char last_type) {
  using namespace from_client;
  Draft draft = std::exchange(draft_, {});
  Request request{.may_wait = true};
  extended_ = last_type == kSync || last_type == kFlush;
  ready_due_ = last_type == kSync || (!extended_ && !skipping_);
  answers_due_ = last_type == kFlush && !skipping_ ? draft.answers : 0;
  if (reply_due()) {
    request.effect = effect_of(draft, last_type != kFlush);
  }
  if (request.effect && draft.executed) {
    request.looks = looks_of(*draft.executed);
    request.warning = draft.executed->warning;
  }
  request.bytes = std::move(draft.bytes);
  return request;
}

std::vector<Effect> Protocol::looks_of(const SqlText& sql) const {
  std::vector<Effect> looks;
  for (const std::string& file : sql.files_read) {
    const std::string path = std::filesystem::path(file).lexically_normal().lexically_relative(workspace_);
    if (!path.empty() && !path.starts_with("..")) {
      looks.push_back({.op = Op::kRead, .label = "read " + printable(path), .path = path});
    }
  }
  return looks;
}

Effect Protocol::effect_of(const Draft& draft, bool ends_implicit_transaction) {
  // It matters when a transaction starts, even an implicit one: that fixes now() for all of it.
  const bool leaves_one_open = !in_transaction_ && !ends_implicit_transaction;
  Effect effect{.sink = label_.sink,
                .reads_only = true,
                .session_only = !draft.reads_catalog && !leaves_one_open,
                .content = digest_of(draft.bytes)};
  const std::vector<Verb> verbs = draft.executed ? draft.executed->verbs : std::vector<Verb>();
  for (const Verb verb : verbs) {
    effect.session_only = effect.session_only && verb == Verb::kSession;
    effect.reads_only = effect.reads_only && (verb == Verb::kSession || verb == Verb::kBegin || verb == Verb::kRead);
    if (verb == Verb::kWrite || verb == Verb::kCopyIn) {
      awaits_commit_ = !in_transaction_;
    } else if (verb != Verb::kSession && verb != Verb::kRead) {
      effect.commits = effect.commits || verb == Verb::kCommit || verb == Verb::kCommitAndChain;
      in_transaction_ = verb == Verb::kBegin || verb == Verb::kCommitAndChain;
      awaits_commit_ = false;
    }
  }
  if (std::ranges::find(verbs, Verb::kCopyIn) != verbs.end()) {
    copy_sql_ = draft.executed->shown;
    copy_commits_ = std::exchange(awaits_commit_, false) || effect.commits;
  }
  if (ends_implicit_transaction && std::exchange(awaits_commit_, false)) {
    effect.commits = true;
    effect.reads_only = effect.session_only = false;
  } else if (!draft.executed && skipping_) {
    effect.reads_only = effect.session_only = false;
  }
  effect.label = label_(draft.executed           ? (verbs.empty() ? "(empty query)" : draft.executed->shown)
                        : effect.commits         ? "COMMIT"
                        : draft.prepared.empty() ? "(sync)"
                                                 : "(prepare) " + draft.prepared);
  return effect;
}

std::string_view Protocol::take_replies(std::string_view& input) {
  std::string_view rest = input;
  while (rest.size() >= kHeaderSize) {
    const std::size_t length = std::max<std::size_t>(number_at(rest, 1), kLengthSize);
    if (rest.size() <= length) {
      break;
    }
    const std::string_view message = take(rest, 1 + length);
    note_reply(message[0], message.substr(kHeaderSize));
  }
  return take(input, input.size() - rest.size());
}

void Protocol::note_reply(char type, std::string_view body) {
  using namespace from_server;
  if (type == kReady) {
    phase_ = Phase::kReady;
    in_transaction_ = body != "I";
    ready_due_ = skipping_ = false;
  } else if (type == kError) {
    skipping_ = extended_;
    awaits_commit_ = false;
    answers_due_ = 0;
    if (std::exchange(copy_, Copy::kNone) != Copy::kNone) {
      draft_ = {};
    }
  } else if (type == kCopyIn) {
    copy_ = extended_ ? Copy::kExtended : Copy::kSimple;
    ready_due_ = false;
    answers_due_ = 0;
  } else if (type == kBackendKey && body.size() >= kLengthSize) {
    backend_pid_ = number_at(body, 0);
  } else if (answers_due_ > 0 && kLastAnswers.find(type) != std::string_view::npos) {
    --answers_due_;
  }
}

}  // namespace samesink::postgres
