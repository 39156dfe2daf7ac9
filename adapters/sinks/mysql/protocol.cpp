#include "adapters/sinks/mysql/protocol.h"

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/relay/wire.h"

namespace samesink::mysql {
namespace {

constexpr std::size_t kHeaderSize = 4;
constexpr std::size_t kFullPacket = 0xFFFFFF;

// The first byte of a command.
constexpr std::uint32_t kQuit = 0x01;
constexpr std::uint32_t kQuery = 0x03;
constexpr std::uint32_t kListFields = 0x04;
constexpr std::uint32_t kChangeUser = 0x11;
constexpr std::uint32_t kPrepare = 0x16;
constexpr std::uint32_t kExecute = 0x17;
constexpr std::uint32_t kLongData = 0x18;
constexpr std::uint32_t kCloseStatement = 0x19;
constexpr std::uint32_t kFetch = 0x1C;

// And of a reply.
constexpr std::uint32_t kOk = 0x00;
constexpr std::uint32_t kSendFile = 0xFB;
constexpr std::uint32_t kEnd = 0xFE;
constexpr std::uint32_t kError = 0xFF;

// Bits of a status.
constexpr std::uint32_t kInTransaction = 0x01;
constexpr std::uint32_t kAutocommit = 0x02;
constexpr std::uint32_t kMoreResults = 0x08;
constexpr std::uint32_t kCursorIsOpen = 0x40;

/// Little-endian. Bytes past the end count as zero.
std::uint32_t number_at(std::string_view bytes, std::size_t at, std::size_t size) {
  std::uint32_t number = 0;
  for (std::size_t index = 0; index < size && at + index < bytes.size(); ++index) {
    number |= std::uint32_t{static_cast<unsigned char>(bytes[at + index])} << (8 * index);
  }
  return number;
}

/// Where the number of variable length at `at` ends.
std::size_t after_number(std::string_view bytes, std::size_t at) {
  const std::uint32_t first = number_at(bytes, at, 1);
  return at + 1 + (first == 0xFC ? 2 : 0) + (first == 0xFD ? 3 : 0) + (first == 0xFE ? 8 : 0);
}

/// The size of the message that begins `input`, with all its packets. 0 until it is whole.
std::size_t message_size(std::string_view input) {
  for (std::size_t end = 0; end + kHeaderSize <= input.size();) {
    const std::size_t size = number_at(input, end, 3);
    check_message_size(end += kHeaderSize + size);
    if (size < kFullPacket) {
      return end <= input.size() ? end : 0;
    }
  }
  return 0;
}

/// The same for the messages of a file, which end with an empty one.
std::size_t upload_size(std::string_view input) {
  for (std::size_t end = 0, size = 0; (size = message_size(input.substr(end))) != 0;) {
    check_message_size(end += size);
    if (size == kHeaderSize) {
      return end;
    }
  }
  return 0;
}

}  // namespace

std::optional<Greeting> take_greeting(std::string_view input) {
  const std::size_t size = message_size(input);
  if (size == 0) {
    return std::nullopt;
  }
  Greeting greeting{std::string(input.substr(0, size))};
  const std::size_t after_version = std::min(greeting.bytes.find('\0', kHeaderSize), size) + 1;
  greeting.session = number_at(greeting.bytes, after_version, 4);
  // Compression, TLS, results without an end packet, and all of MariaDB's own extensions.
  for (const auto& [offset, bits] : {std::pair(13U, 0x20U), {14U, 0x08U}, {19U, 0x01U}, {27U, 0xFFU}}) {
    if (const std::size_t at = after_version + offset; at < size) {
      greeting.bytes[at] = static_cast<char>(number_at(greeting.bytes, at, 1) & ~bits);
    }
  }
  return greeting;
}

std::optional<Request> Protocol::take_request(std::string_view& input) {
  const std::size_t size = uploads_ ? upload_size(input) : message_size(input);
  if (size == 0) {
    return std::nullopt;
  }
  Request request{.bytes = std::string(input.substr(0, size))};
  const std::string_view payload = input.substr(kHeaderSize, size - kHeaderSize);
  input.remove_prefix(size);
  if (std::exchange(uploads_, false)) {
    due_ = Due::kResult;
    add_effect("(rows) LOAD DATA", payload, request);
  } else if (logs_in_) {
    due_ = Due::kLogin;
  } else {
    read_command(payload, request);
  }
  return request;
}

void Protocol::read_command(std::string_view payload, Request& request) {
  const std::string text(payload.substr(std::min<std::size_t>(1, payload.size())));
  const std::uint32_t statement = number_at(payload, 1, 4);
  switch (number_at(payload, 0, 1)) {
    case kQuit:
      request.closes = true;
      break;
    case kQuery:
      due_ = Due::kResult;
      add_effect(text, payload, request);
      break;
    case kExecute:
      due_ = Due::kResult;
      add_effect(prepared_.contains(statement) ? prepared_[statement] : latest_, payload, request);
      break;
    case kPrepare:
      due_ = Due::kPrepared;
      latest_ = text;
      break;
    case kCloseStatement:
      prepared_.erase(statement);
      break;
    case kLongData:
      break;
    case kFetch:
    case kListFields:
      due_ = Due::kRows;
      break;
    case kChangeUser:
      logs_in_ = true;
      due_ = Due::kLogin;
      break;
    default:
      due_ = Due::kOne;
  }
}

void Protocol::add_effect(const std::string& sql, std::string_view payload, Request& request) const {
  Effect effect = nature_of(sql, state_);
  const std::string_view shown = trim(std::string_view(sql).substr(0, kLabelSourceSize));
  effect.label = label_(any_glob_matches({"commit", "commit;"}, lower_case(shown)) ? "COMMIT" : shown);
  effect.sink = label_.sink;
  effect.content = digest_of(payload);
  request.may_wait = !effect.session_only;
  request.effect = std::move(effect);
}

std::string_view Protocol::take_replies(std::string_view& input) {
  const std::string_view all = input;
  for (std::size_t size = 0; (size = message_size(input)) != 0; input.remove_prefix(size)) {
    read_reply(input.substr(kHeaderSize, size - kHeaderSize));
  }
  return all.substr(0, all.size() - input.size());
}

void Protocol::end_result(std::uint32_t status) {
  state_ = {(status & kInTransaction) != 0, (status & kAutocommit) != 0};
  due_ = (status & kMoreResults) != 0 ? Due::kResult : Due::kNothing;
}

void Protocol::read_reply(std::string_view payload) {
  const std::uint32_t first = number_at(payload, 0, 1);
  // A row can begin with the same byte, but only a long one.
  const bool is_end = first == kEnd && payload.size() < 9;
  const bool is_ok = first == kOk && (due_ == Due::kLogin || due_ == Due::kOne || due_ == Due::kResult);
  if (is_ok) {
    logs_in_ = false;
    end_result(number_at(payload, after_number(payload, after_number(payload, 1)), 2));
  } else if (first == kError || due_ == Due::kLogin || due_ == Due::kOne) {
    due_ = Due::kNothing;
  } else if (due_ == Due::kResult) {
    uploads_ = first == kSendFile;
    due_ = uploads_ ? Due::kNothing : Due::kColumns;
  } else if (due_ == Due::kPrepared) {
    prepared_[number_at(payload, 1, 4)] = latest_;
    lists_left_ = (number_at(payload, 5, 2) > 0 ? 1 : 0) + (number_at(payload, 7, 2) > 0 ? 1 : 0);
    due_ = lists_left_ > 0 ? Due::kDefinitions : Due::kNothing;
  } else if (is_end && due_ == Due::kDefinitions) {
    due_ = --lists_left_ > 0 ? Due::kDefinitions : Due::kNothing;
  } else if (is_end && due_ == Due::kColumns && (number_at(payload, 3, 2) & kCursorIsOpen) == 0) {
    due_ = Due::kRows;
  } else if (is_end) {
    end_result(number_at(payload, 3, 2));
  }
}

}  // namespace samesink::mysql
