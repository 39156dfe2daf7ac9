#include "adapters/sinks/kafka/batches.h"

#include <boost/crc.hpp>

#include "adapters/sinks/kafka/bytes.h"

namespace samesink::kafka {
namespace {

// Places in a batch's header.
constexpr std::size_t kAfterLength = 12;
constexpr std::size_t kChecksumAt = 17;
constexpr std::size_t kAttributesAt = 21;
constexpr std::size_t kProducerAt = 43;
constexpr std::size_t kCountAt = 57;

constexpr unsigned kCompression = 0x07;
constexpr unsigned kTransactional = 0x10;
constexpr unsigned kControl = 0x20;

Reader reader_at(std::string_view batch, std::size_t place) {
  Reader reader(batch);
  reader.take(place);
  return reader;
}

unsigned attributes_of(std::string_view batch) {
  return static_cast<std::uint16_t>(reader_at(batch, kAttributesAt).int16());
}

/// Takes the first batch from `batches`. Empty if it is not whole.
std::string_view take_batch(std::string_view& batches) {
  if (batches.size() < kAfterLength) {
    return {};
  }
  const std::size_t size = kAfterLength + static_cast<std::uint32_t>(reader_at(batches, kAfterLength - 4).int32());
  const std::string_view batch = size <= batches.size() ? batches.substr(0, size) : std::string_view();
  batches.remove_prefix(batch.size());
  return batch;
}

void seal(std::string& batch) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc32c;
  crc32c.process_bytes(batch.data() + kAttributesAt, batch.size() - kAttributesAt);
  overwrite(batch, kChecksumAt, Writer().int32(crc32c.checksum()));
}

StoredRecord read_record(Reader& batch, std::uint64_t base) {
  Reader reader(batch.record_bytes().value_or(""));
  reader.int8();
  reader.varint();
  StoredRecord record{.offset = static_cast<std::int64_t>(base + static_cast<std::uint64_t>(reader.varint()))};
  record.key = reader.record_bytes();
  record.value = reader.record_bytes();
  record.headers = reader.varint() > 0 ? reader.take(reader.left()) : "";
  return record;
}

}  // namespace

void Log::add(std::string_view batches) {
  for (std::string_view batch; !(batch = take_batch(batches)).empty();) {
    add_batch(batch);
  }
}

void Log::add_batch(std::string_view batch) {
  const unsigned attributes = attributes_of(batch);
  if ((attributes & kCompression) != 0) {
    throw UserError("a topic stores its records compressed, and so cannot be read",
                    "leave compression.type out of the topic's settings; a producer may compress as it likes");
  }
  const auto base = static_cast<std::uint64_t>(Reader(batch).int64());
  const std::int64_t first_wanted = end_;
  end_ = static_cast<std::int64_t>(base + static_cast<std::uint32_t>(reader_at(batch, kAttributesAt + 2).int32()) + 1);
  Reader reader = reader_at(batch, kCountAt);
  for (std::int32_t left = reader.int32(); left > 0; --left) {
    StoredRecord record = read_record(reader, base);
    if ((attributes & kControl) != 0) {
      const bool commits = reader_at(record.key.value_or(""), 2).int16() == 1;
      for (const std::size_t place : std::exchange(open_[producer_of(batch)], {})) {
        records_[place].fate = commits ? StoredRecord::Fate::kCommitted : StoredRecord::Fate::kAborted;
      }
    } else if (record.offset >= first_wanted) {
      if ((attributes & kTransactional) != 0) {
        record.fate = StoredRecord::Fate::kOpen;
        open_[producer_of(batch)].push_back(records_.size());
      }
      records_.push_back(std::move(record));
    }
  }
}

std::string batch_of(std::span<const Message* const> messages, std::int64_t time) {
  constexpr int kFormat = 2;
  Writer rest;
  rest.int32(-1).int8(kFormat).int32(0).int16(0).int32(std::ssize(messages) - 1).int64(time).int64(time);
  rest.int64(-1).int16(-1).int32(-1).int32(std::ssize(messages));
  for (std::int64_t delta = 0; const Message* message : messages) {
    Writer record;
    record.int8(0).varint(0).varint(delta++).record_bytes(message->key).record_bytes(message->value).varint(0);
    rest.record_bytes(record.written());
  }
  std::string batch = Writer().int64(0).bytes(rest.written()).written();
  seal(batch);
  return batch;
}

bool holds_records(std::string_view batches) {
  for (std::string_view batch; !(batch = take_batch(batches)).empty();) {
    if ((attributes_of(batch) & kControl) == 0) {
      return true;
    }
  }
  return false;
}

std::int64_t producer_of(std::string_view batch) { return reader_at(batch, kProducerAt).int64(); }

std::string with_producer(std::string_view batch, std::int64_t producer) {
  std::string changed(batch);
  overwrite(changed, kProducerAt, Writer().int64(producer));
  seal(changed);
  return changed;
}

std::int32_t partition_for(std::string_view key, std::int32_t partitions) {
  // MurmurHash2, with Kafka's seed.
  constexpr std::uint32_t kSeed = 0x9747b28c;
  constexpr std::uint32_t kMix = 0x5bd1e995;
  std::uint32_t hash = kSeed ^ static_cast<std::uint32_t>(key.size());
  for (std::size_t at = 0; at < key.size(); at += 4) {
    const std::string_view piece = key.substr(at, 4);
    std::uint32_t word = 0;
    for (std::size_t byte = 0; byte < piece.size(); ++byte) {
      word |= static_cast<std::uint32_t>(static_cast<unsigned char>(piece[byte])) << (8 * byte);
    }
    word *= piece.size() == 4 ? kMix : 1;
    hash = piece.size() == 4 ? hash * kMix ^ (word ^ word >> 24U) * kMix : (hash ^ word) * kMix;
  }
  hash = (hash ^ hash >> 13U) * kMix;
  return static_cast<std::int32_t>((hash ^ hash >> 15U) & INT32_MAX) % partitions;
}

}  // namespace samesink::kafka
