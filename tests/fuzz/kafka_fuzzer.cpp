#include <cstdint>

#include "adapters/base/error.h"
#include "adapters/sinks/kafka/batches.h"
#include "adapters/sinks/kafka/protocol.h"

namespace {

using namespace samesink::kafka;

/// The first frame is a request, and the second its reply.
void follow(std::string_view input) {
  const samesink::Labeller label{"bus", {}};
  const Request request = read_request(take_frame(input).value_or(""));
  std::ignore = effect_of(request, label);
  for (const Span& span : request.batches) {
    samesink::require(span.first + span.size <= request.frame.size(), "a batch lies within its frame");
    const std::string_view batch = std::string_view(request.frame).substr(span.first, span.size);
    const std::int64_t producer = producer_of(batch) ^ 1;
    samesink::require(producer_of(with_producer(batch, producer)) == producer, "a batch takes another producer");
    Log(0).add(batch);
  }
  const std::string frame = take_frame(input).value_or("");
  const Reply reply = read_reply(request, frame);
  samesink::require(reply.frame.size() == frame.size(), "a reply keeps its length");
  std::ignore = looks_of(request, reply, label);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    follow({reinterpret_cast<const char*>(data), size});
  } catch (const Malformed&) {
    return 0;
  } catch (const samesink::UserError&) {
    return 0;
  }
  return 0;
}
