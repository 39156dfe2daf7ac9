#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

// The primitive types of Kafka's protocol. A message is "flexible" from some version on: its lengths are then varints,
// and each of its structures ends in tagged fields.
namespace samesink::kafka {

/// Bytes that are not what the protocol has in that place.
class Malformed : public std::runtime_error {
 public:
  Malformed() : std::runtime_error("a Kafka message is malformed") {}
};

/// Every method throws Malformed if the bytes end too soon.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  bool flexible = false;

  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] std::size_t left() const { return bytes_.size() - position_; }
  std::string_view take(std::size_t size);

  std::int8_t int8() { return static_cast<std::int8_t>(integer(1)); }
  std::int16_t int16() { return static_cast<std::int16_t>(integer(2)); }
  std::int32_t int32() { return static_cast<std::int32_t>(integer(4)); }
  std::int64_t int64() { return static_cast<std::int64_t>(integer(8)); }
  /// Signed, as records have them.
  std::int64_t varint();
  /// Null is empty, in these two.
  std::string text() { return std::string(sized(2)); }
  std::string_view bytes() { return sized(4); }
  /// A record's key or value.
  std::optional<std::string_view> record_bytes();
  /// The length of an array.
  std::size_t count() { return length(4); }
  /// Calls `read` for each element of an array of structures.
  void each(const std::function<void()>& read);
  void skip_tags();

 private:
  std::uint64_t integer(std::size_t size);
  std::uint64_t unsigned_varint();
  std::size_t length(std::size_t width);
  std::string_view sized(std::size_t width) { return take(length(width)); }

  std::string_view bytes_;
  std::size_t position_ = 0;
};

class Writer {
 public:
  explicit Writer(bool flexible = false) : flexible_(flexible) {}

  [[nodiscard]] const std::string& written() const { return bytes_; }

  Writer& raw(std::string_view bytes);
  Writer& int8(std::int64_t value) { return integer(value, 1); }
  Writer& int16(std::int64_t value) { return integer(value, 2); }
  Writer& int32(std::int64_t value) { return integer(value, 4); }
  Writer& int64(std::int64_t value) { return integer(value, 8); }
  Writer& varint(std::int64_t value);
  Writer& text(std::string_view text) { return length(std::ssize(text), 2).raw(text); }
  Writer& null_text() { return length(-1, 2); }
  Writer& bytes(std::string_view bytes) { return length(std::ssize(bytes), 4).raw(bytes); }
  Writer& record_bytes(const std::optional<std::string>& bytes);
  /// The length of an array; -1 for null.
  Writer& count(std::int64_t count) { return length(count, 4); }
  Writer& no_tags() { return flexible_ ? int8(0) : *this; }

 private:
  Writer& integer(std::int64_t value, std::size_t size);
  Writer& unsigned_varint(std::uint64_t value);
  Writer& length(std::int64_t length, std::size_t width);

  bool flexible_;
  std::string bytes_;
};

/// Puts what `field` has written in place of as many bytes of `message`.
inline void overwrite(std::string& message, std::size_t at, const Writer& field) {
  message.replace(at, field.written().size(), field.written());
}

}  // namespace samesink::kafka
