#include "adapters/sources/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <memory>

#include "adapters/base/error.h"
#include "adapters/compare/snapshot.h"

namespace samesink {
namespace {

constexpr int kGzipWindow = 16 + MAX_WBITS;  // The 16 asks for gzip's header in place of zlib's.

}  // namespace

std::optional<std::string> gunzip(std::string_view compressed) {
  constexpr std::size_t kChunk = 1 << 16;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(compressed.data()),
                  .avail_in = static_cast<uInt>(compressed.size())};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  std::string text;
  std::string chunk(kChunk, '\0');
  // Appending to a gzip file adds a member, and readers take them all.
  for (int code = Z_STREAM_END; code == Z_OK || stream.avail_in > 0;) {
    if (code == Z_STREAM_END) {
      inflateReset(&stream);
    }
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = kChunk;
    code = inflate(&stream, Z_NO_FLUSH);
    if (code == Z_MEM_ERROR) {
      throw std::bad_alloc();
    }
    if (code != Z_OK && code != Z_STREAM_END) {
      return std::nullopt;
    }
    require_sink_size(text.size() + kChunk - stream.avail_out, "a gzipped file");
    text.append(chunk, 0, kChunk - stream.avail_out);
  }
  return text;
}

std::string gzip_members(const std::vector<std::string>& parts) {
  constexpr int kMemoryLevel = 4;  // Each member begins by clearing tables, whose size this sets.
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, deflateEnd);
  std::string file;
  for (const std::string& part : parts) {
    deflateReset(&stream);
    const std::size_t begin = file.size();
    file.resize(begin + deflateBound(&stream, part.size()));
    stream.next_in = reinterpret_cast<const Bytef*>(part.data());
    stream.avail_in = static_cast<uInt>(part.size());
    stream.next_out = reinterpret_cast<Bytef*>(file.data() + begin);
    stream.avail_out = static_cast<uInt>(file.size() - begin);
    require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "a gzip member fits in its bound");
    file.resize(file.size() - stream.avail_out);
  }
  return file;
}

}  // namespace samesink
