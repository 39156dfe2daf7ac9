#include "adapters/sinks/redis/protocol.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>
#include <set>
#include <utility>

#include "adapters/base/text.h"
#include "adapters/relay/wire.h"

namespace samesink::redis {
namespace {

using Names = std::set<std::string_view>;
using WordViews = std::vector<std::string_view>;

constexpr std::string_view kLineEnd = "\r\n";

// clang-format off
const Names kStartUp = {"auth", "hello", "command", "quit", "client setname", "client setinfo"};
const Names kSessionOnly = {"ping", "echo", "select", "multi", "discard", "unwatch"};
const Names kReads = {
    "bitcount", "dbsize", "dump", "exists", "get", "getbit", "getrange", "hexists", "hget", "hgetall", "hkeys",
    "hlen", "hmget", "hscan", "hstrlen", "hvals", "info", "keys", "lindex", "llen", "lpos", "lrange", "mget",
    "pfcount", "pttl", "scan", "scard", "sdiff", "sinter", "sismember", "smembers", "smismember", "sscan", "strlen",
    "sunion", "time", "ttl", "type", "watch", "xinfo", "xlen", "xpending", "xrange", "xread", "xrevrange", "zcard",
    "zcount", "zmscore", "zrange", "zrangebylex", "zrangebyscore", "zrank", "zrevrange", "zrevrangebyscore",
    "zrevrank", "zscan", "zscore"};
const Names kBlocking = {
    "blmove", "blmpop", "blpop", "brpop", "brpoplpush", "bzmpop", "bzpopmax", "bzpopmin", "wait", "waitaof", "xread",
    "xreadgroup"};
// clang-format on
const Names kScripts = {"eval", "eval_ro", "evalsha", "evalsha_ro", "fcall", "fcall_ro"};
const Names kWithSubcommand = {"acl", "client", "config", "function", "script"};
const Names kWithSubcommandAndKey = {"memory", "object", "xgroup", "xinfo"};

/// The number after a line's type byte. Negative for a null, and for anything that is not a possible size.
std::int64_t count_in(std::string_view line) {
  std::int64_t count = -1;
  std::from_chars(line.data() + 1, line.data() + line.size(), count);
  return count <= static_cast<std::int64_t>(kLargestMessage) ? count : -1;
}

/// The first `most` elements of a whole array, as far as they are bulk strings.
WordViews leading_strings(std::string_view array, std::size_t most) {
  WordViews words;
  for (std::size_t at = array.find(kLineEnd) + kLineEnd.size(); words.size() < most && at < array.size();) {
    const std::size_t line_end = array.find(kLineEnd, at);
    const std::int64_t size = count_in(array.substr(at));
    if (array[at] != '$' || line_end == std::string_view::npos || size < 0) {
      break;
    }
    words.push_back(array.substr(line_end + kLineEnd.size(), static_cast<std::size_t>(size)));
    at = line_end + words.back().size() + 2 * kLineEnd.size();
  }
  return words;
}

/// A command as it is typed into telnet.
WordViews inline_words(std::string_view line) {
  WordViews words;
  while (!(line = trim(line)).empty()) {
    words.push_back(line.substr(0, line.find_first_of(" \t")));
    line.remove_prefix(words.back().size());
  }
  return words;
}

/// The command's name and its first key. Values are left out, and passwords with them.
std::string summary(const std::string& command, const WordViews& words) {
  const auto word = [&](std::size_t i) { return i < words.size() ? " " + std::string(words[i]) : ""; };
  std::string name = boost::to_upper_copy(command);
  if (kWithSubcommand.contains(command) || kWithSubcommandAndKey.contains(command)) {
    return name + boost::to_upper_copy(word(1)) + (kWithSubcommandAndKey.contains(command) ? word(2) : "");
  }
  if (kScripts.contains(command)) {
    return word(2) == " 0" ? name : name + word(3);
  }
  if (command.starts_with("xread")) {
    const auto streams = std::ranges::find(words, "streams", lower_case);
    return name + word(static_cast<std::size_t>(streams - words.begin()) + 1);
  }
  return name + word(1);
}

std::string warning_of(const std::string& command, const std::string& subcommand) {
  if (command == "publish" || command == "spublish") {
    return "the pipeline publishes messages (PUBLISH), which are not compared";
  }
  if (command == "acl" && (subcommand == "setuser" || subcommand == "deluser")) {
    return "the pipeline changes Redis's users (ACL), which are not compared, nor put back between trials";
  }
  return "";
}

}  // namespace

std::size_t Framer::measure(std::string_view input) {
  while (missing_ > 0) {
    const std::size_t line_end = input.find(kLineEnd, scanned_);
    if (line_end == std::string_view::npos) {
      return 0;
    }
    const std::string_view line = input.substr(scanned_, line_end + 1 - scanned_);
    const std::int64_t count = count_in(line);
    const auto size = static_cast<std::size_t>(std::max<std::int64_t>(count, 0));
    std::size_t end = line_end + kLineEnd.size();
    switch (line[0]) {
      case '$':
      case '=':
      case '!':
        end += count < 0 ? 0 : size + kLineEnd.size();
        if (end > input.size()) {
          return 0;
        }
        break;
      case '*':
      case '~':
      case '>':
        missing_ += size;
        break;
      case '%':
        missing_ += 2 * size;
        break;
      case '|':  // Attributes come before the value that they describe, and are not one themselves.
        missing_ += 2 * size + 1;
        break;
      case '+':
      case '-':
      case ':':
      case '_':
      case '#':
      case ',':
      case '(':
        break;
      default:
        missing_ = 1;
    }
    scanned_ = end;
    --missing_;
  }
  missing_ = 1;
  return std::exchange(scanned_, 0);
}

std::optional<Request> Protocol::take_request(std::string_view& input) {
  constexpr std::size_t kWordsRead = 16;  // Enough to reach the key of XREADGROUP.
  const bool is_array = input.starts_with('*');
  const std::size_t size = is_array ? requests_.measure(input) : input.find('\n') + 1;
  if (size == 0) {
    return std::nullopt;
  }
  Request request{.bytes = std::string(input.substr(0, size))};
  const WordViews words =
      is_array ? leading_strings(input.substr(0, size), kWordsRead) : inline_words(input.substr(0, size));
  input.remove_prefix(size);
  // The server passes over an empty command in silence, and ends the connection at a malformed one.
  if (!words.empty()) {
    describe(request, words);
  }
  return request;
}

void Protocol::describe(Request& request, const WordViews& words) {
  const auto keyword = [&](std::size_t i) {
    return i < words.size() ? lower_case(words[i].substr(0, kLabelSourceSize)) : "";
  };
  command_ = keyword(0);
  expect_reply(keyword(1), keyword(2));
  if (kStartUp.contains(command_) || kStartUp.contains(command_ + " " + keyword(1))) {
    return;
  }
  const bool ends_queue = command_ == "exec" || command_ == "discard" || command_ == "reset";
  const bool session_only = kSessionOnly.contains(command_) || (queueing_ && !ends_queue);
  const bool reads_only = session_only || kReads.contains(command_);
  queueing_ = command_ == "multi" || (queueing_ && !ends_queue);
  request.warning = warning_of(command_, keyword(1));
  request.may_wait = kBlocking.contains(command_);
  request.effect = {.label = label_(summary(command_, words)),
                    .sink = label_.sink,
                    .commits = !reads_only,
                    .reads_only = reads_only,
                    .session_only = session_only,
                    .content = digest_of(request.bytes)};
}

void Protocol::expect_reply(const std::string& second_word, const std::string& third_word) {
  bool skipped = std::exchange(skip_next_reply_, false);
  if (command_ == "client" && second_word == "reply" && !queueing_) {
    replies_off_ = third_word == "off" || (replies_off_ && third_word != "on");
    skip_next_reply_ = third_word == "skip";
    skipped = skip_next_reply_ || (skipped && third_word != "on");
  } else if (command_ == "reset") {
    replies_off_ = subscribed_ = false;
  }
  reply_due_ = !replies_off_ && !skipped;
}

std::string_view Protocol::take_replies(std::string_view& input) {
  const std::string_view all = input;
  while (const std::size_t size = replies_.measure(input)) {
    note_reply(input.substr(0, size));
    input.remove_prefix(size);
  }
  return all.substr(0, all.size() - input.size());
}

void Protocol::note_reply(std::string_view reply) {
  const bool pushed = reply[0] == '>';
  if (pushed || (reply[0] == '*' && (subscribed_ || command_.ends_with("subscribe")))) {
    const WordViews first = leading_strings(reply, 1);
    const std::string_view kind = first.empty() ? "" : first[0];
    if (kind.ends_with("subscribe")) {
      // One comes for each channel, and the first counts as the reply. Each ends with how many channels are left.
      subscribed_ = !pushed && !reply.ends_with("\n:0\r\n");
      reply_due_ = reply_due_ && kind != command_;
      return;
    }
    if (pushed || kind.ends_with("message")) {
      return;
    }
  }
  reply_due_ = false;
}

}  // namespace samesink::redis
