#include "adapters/sinks/kafka/bytes.h"

namespace samesink::kafka {
namespace {

constexpr unsigned kMoreFollows = 0x80;
constexpr unsigned kBitsPerGroup = 7;

}  // namespace

std::string_view Reader::take(std::size_t size) {
  if (size > left()) {
    throw Malformed();
  }
  position_ += size;
  return bytes_.substr(position_ - size, size);
}

std::uint64_t Reader::integer(std::size_t size) {
  std::uint64_t value = 0;
  for (const char byte : take(size)) {
    value = value << 8U | static_cast<unsigned char>(byte);
  }
  return value;
}

std::uint64_t Reader::unsigned_varint() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += kBitsPerGroup) {
    const std::uint64_t byte = integer(1);
    value |= (byte & (kMoreFollows - 1)) << shift;
    if (byte < kMoreFollows) {
      return value;
    }
  }
  throw Malformed();
}

std::int64_t Reader::varint() {
  const std::uint64_t zigzag = unsigned_varint();
  return static_cast<std::int64_t>(zigzag >> 1U ^ (0 - (zigzag & 1U)));
}

std::size_t Reader::length(std::size_t width) {
  const std::int64_t length =
      flexible ? static_cast<std::int64_t>(unsigned_varint() - 1) : (width == 2 ? int16() : int32());
  // Every element takes at least a byte.
  if (length > static_cast<std::int64_t>(left())) {
    throw Malformed();
  }
  return length < 0 ? 0 : static_cast<std::size_t>(length);
}

std::optional<std::string_view> Reader::record_bytes() {
  const std::int64_t size = varint();
  return size < 0 ? std::nullopt : std::optional(take(static_cast<std::size_t>(size)));
}

void Reader::each(const std::function<void()>& read) {
  for (std::size_t left = count(); left > 0; --left) {
    read();
    skip_tags();
  }
}

void Reader::skip_tags() {
  for (std::uint64_t left = flexible ? unsigned_varint() : 0; left > 0; --left) {
    unsigned_varint();
    take(unsigned_varint());
  }
}

Writer& Writer::raw(std::string_view bytes) {
  bytes_ += bytes;
  return *this;
}

Writer& Writer::integer(std::int64_t value, std::size_t size) {
  while (size-- > 0) {
    bytes_ += static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * size));
  }
  return *this;
}

Writer& Writer::unsigned_varint(std::uint64_t value) {
  for (; value >= kMoreFollows; value >>= kBitsPerGroup) {
    bytes_ += static_cast<char>(value | kMoreFollows);
  }
  bytes_ += static_cast<char>(value);
  return *this;
}

Writer& Writer::varint(std::int64_t value) {
  return unsigned_varint(static_cast<std::uint64_t>(value) << 1U ^ static_cast<std::uint64_t>(value >> 63));
}

Writer& Writer::length(std::int64_t length, std::size_t width) {
  return flexible_ ? unsigned_varint(static_cast<std::uint64_t>(length + 1)) : integer(length, width);
}

Writer& Writer::record_bytes(const std::optional<std::string>& bytes) {
  return bytes ? varint(std::ssize(*bytes)).raw(*bytes) : varint(-1);
}

}  // namespace samesink::kafka
