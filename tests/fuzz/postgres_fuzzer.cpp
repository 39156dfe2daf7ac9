#include <cstdint>

#include "adapters/sinks/postgres/protocol.h"
#include "tests/fuzz/codec.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace std::string_view_literals;
  const std::string_view script(reinterpret_cast<const char*>(data), size);
  samesink::postgres::Protocol protocol({"db", {"secret"}}, "d");
  samesink::test::check_framing(protocol, script);

  // Once more from past the start-up, which chance would seldom get through.
  samesink::test::play(protocol, "\0\0\0\x10\0\3\0\0user\0d\0\0\xffZ\0\0\0\5I"sv, 1);
  samesink::test::check_framing(protocol, script);

  static_cast<void>(samesink::Labeller{"db", {}}(samesink::postgres::read_sql(script).shown));
  return 0;
}
