#include <cstdint>

#include "adapters/sinks/redis/protocol.h"
#include "tests/fuzz/codec.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  samesink::test::check_framing(samesink::redis::Protocol({"cache", {}}), {reinterpret_cast<const char*>(data), size});
  return 0;
}
