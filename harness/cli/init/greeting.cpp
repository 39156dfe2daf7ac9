#include "harness/cli/init/greeting.h"

#include <algorithm>
#include <utility>

#include "adapters/base/text.h"
#include "adapters/sinks/http/head.h"

namespace samesink {
namespace {

using namespace std::string_literals;

/// No protocol is told by fewer bytes.
constexpr std::size_t kShortestOpening = 8;

std::size_t number_in(std::string_view big_endian) {
  std::size_t number = 0;
  std::ranges::for_each(big_endian, [&](unsigned char byte) { number = number << 8 | byte; });
  return number;
}

std::string take_bytes(std::string& bytes, std::size_t count) {
  std::string taken = bytes.substr(0, count);
  bytes.erase(0, count);
  return taken;
}

/// With the NUL that ends it.
std::string take_word(std::string& bytes) {
  std::string word = take_bytes(bytes, bytes.find('\0'));
  bytes.erase(0, 1);
  return word;
}

std::string short_mysql_packet(char sequence, const std::string& body) {
  return std::string{static_cast<char>(body.size()), 0, 0, sequence} + body;
}

}  // namespace

std::string Greeting::hear_silence() {
  if (!input_.empty() || !visit_.type.empty() || std::exchange(has_spoken_first_, true)) {
    return "";
  }
  // Protocol 10, offering 4.1's login with a database and plugins, and no TLS.
  return short_mysql_packet(0, "\n8.0.0\0\1\0\0\0abcdefgh\0\x0f\xa2\x2d\2\0\x08\0\x15"s + std::string(10, '\0') +
                                   "ijklmnopqrst\0mysql_native_password\0"s);
}

std::string Greeting::type_of_input() const {
  const std::string code = input_.substr(4, 2);
  if (input_.starts_with("\x16\x03")) {
    return "tls";
  }
  if (has_spoken_first_ && input_[3] == 1) {
    return "mysql";
  }
  if (input_.starts_with('*')) {
    return "redis";
  }
  if (!input_.starts_with("\0\0"s)) {
    return http::starts_like_request(input_) ? "http" : "";
  }
  // Kafka's first request is ApiVersions. PostgreSQL's names protocol 3, or asks for encryption.
  return code == "\0\x12"s ? "kafka" : code == "\0\3"s || code == "\x04\xd2" ? "postgres" : "";
}

std::string Greeting::hear(std::string_view bytes) {
  input_ += bytes;
  if (visit_.type.empty() && input_.size() < kShortestOpening) {
    return "";
  }
  visit_.type = visit_.type.empty() ? type_of_input() : visit_.type;
  if (visit_.type == "postgres") {
    return answer_postgres();
  }
  if (visit_.type == "mysql") {
    return answer_mysql();
  }
  const std::string head = visit_.type == "http" ? lower_case(input_) : "";
  is_over_ = head.empty() || head.find("\r\n\r\n") != std::string::npos;
  if (head.find("aws4-hmac-sha256") != std::string::npos) {
    visit_.type = "aws";
  } else if (head.starts_with("post /session/v1/login-request")) {
    visit_.type = "snowflake";
  }
  return "";
}

std::string Greeting::answer_postgres() {
  const std::size_t tag = awaits_password_ ? 1 : 0;
  if (input_.size() < tag + 4 || input_.size() < tag + number_in(input_.substr(tag, 4))) {
    return "";
  }
  std::string message = take_bytes(input_, tag + number_in(input_.substr(tag, 4)));
  message.erase(0, tag + 4);
  if (awaits_password_) {
    visit_.password = take_word(message);
    is_over_ = true;
    return "";
  }
  if (!take_bytes(message, 4).starts_with("\0\3"s)) {
    return "N";
  }
  while (!message.empty()) {
    const std::string name = take_word(message);
    const std::string value = take_word(message);
    visit_.user = name == "user" ? value : visit_.user;
    visit_.database = name == "database" ? value : visit_.database;
  }
  awaits_password_ = true;
  return "R\0\0\0\x08\0\0\0\3"s;  // AuthenticationCleartextPassword.
}

std::string Greeting::answer_mysql() {
  constexpr std::size_t kFixedFields = 32;
  constexpr int kNamesDatabase = 8;
  if (input_.size() < 4 || input_.size() < 4 + number_in(std::string{input_[2], input_[1], input_[0]})) {
    return "";
  }
  std::string message = std::exchange(input_, "").substr(4);
  if (awaits_password_ || message.size() < kFixedFields) {
    visit_.password = awaits_password_ ? take_word(message) : "";
    is_over_ = true;
    return "";
  }
  const bool names_database = (take_bytes(message, kFixedFields)[0] & kNamesDatabase) != 0;
  visit_.user = take_word(message);
  message.erase(0, number_in(take_bytes(message, 1)));
  visit_.database = names_database ? take_word(message) : "";
  awaits_password_ = true;
  return short_mysql_packet(2, "\xfemysql_clear_password\0"s);
}

}  // namespace samesink
