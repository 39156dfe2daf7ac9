#include "adapters/sinks/redis/client.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <hiredis/hiredis.h>

#include <algorithm>
#include <stdexcept>

#include "adapters/os/files.h"

namespace samesink::redis {
namespace {

Reply copy_of(const redisReply& found) {
  Reply reply;
  if (found.type == REDIS_REPLY_NIL) {
    reply.kind = Reply::Kind::kNil;
  } else if (found.type == REDIS_REPLY_INTEGER) {
    reply.text = std::to_string(found.integer);
  } else if (found.type == REDIS_REPLY_ARRAY) {
    reply.items.reserve(found.elements);
    for (std::size_t i = 0; i < found.elements; ++i) {
      reply.items.push_back(copy_of(*found.element[i]));
    }
  } else {
    reply.kind = found.type == REDIS_REPLY_ERROR ? Reply::Kind::kError : Reply::Kind::kValue;
    reply.text.assign(found.str, found.len);
  }
  return reply;
}

Reply accepted(const Words& command, Reply reply) {
  if (reply.kind == Reply::Kind::kError) {
    throw std::runtime_error(fmt::format("the Redis server refused {}: {}", command.at(0), reply.text));
  }
  return reply;
}

}  // namespace

const Reply& Reply::field(const std::string& name) const {
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    if (items[i].text == name) {
      return items[i + 1];
    }
  }
  throw std::runtime_error(fmt::format("the Redis server's reply lacks \"{}\"", name));
}

// hiredis would open its socket without close-on-exec.
Client::Client(const UniqueFd& socket)
    : context_(::redisConnectFd(::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0)), ::redisFree) {
  constexpr timeval kPatience{.tv_sec = 60};
  if (!context_ || ::redisSetTimeout(context_.get(), kPatience) != REDIS_OK) {
    throw_errno("cannot connect to the Redis server");
  }
}

void Client::send(const Words& command) {
  std::vector<const char*> words;
  std::vector<std::size_t> sizes;
  for (const std::string& word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  ::redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), words.data(), sizes.data());
}

Reply Client::receive() {
  void* reply = nullptr;
  if (::redisGetReply(context_.get(), &reply) != REDIS_OK) {
    throw std::runtime_error(fmt::format("the Redis server failed: {}", static_cast<const char*>(context_->errstr)));
  }
  const std::unique_ptr<void, void (*)(void*)> owner(reply, ::freeReplyObject);
  return copy_of(*static_cast<redisReply*>(reply));
}

Reply Client::attempt(const Words& command) {
  send(command);
  return receive();
}

Reply Client::call(const Words& command) { return accepted(command, attempt(command)); }

std::vector<Reply> Client::call_all(const std::vector<Words>& commands) {
  // hiredis moves its whole buffer after each partial write.
  constexpr std::size_t kPerRoundTrip = 1000;
  std::vector<Reply> replies;
  replies.reserve(commands.size());
  while (replies.size() < commands.size()) {
    const std::size_t end = std::min(commands.size(), replies.size() + kPerRoundTrip);
    for (std::size_t i = replies.size(); i < end; ++i) {
      send(commands[i]);
    }
    while (replies.size() < end) {
      replies.push_back(accepted(commands[replies.size()], receive()));
    }
  }
  return replies;
}

}  // namespace samesink::redis
