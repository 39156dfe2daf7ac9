#include <cstdint>

#include "adapters/sinks/mysql/protocol.h"
#include "tests/fuzz/codec.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  static_cast<void>(samesink::mysql::take_greeting(bytes));
  static_cast<void>(samesink::mysql::nature_of(bytes, {}));
  samesink::test::check_framing(samesink::mysql::Protocol({"db", {}}), bytes);
  return 0;
}
