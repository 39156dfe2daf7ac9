#include "adapters/sinks/kafka/members.h"

#include <algorithm>

namespace samesink::kafka {

void Members::note(const Request& request, Gate::Client from) {
  const std::scoped_lock lock(mutex_);
  if (request.leaves) {
    members_.erase({request.group, request.member});
    joining_.erase(request.group);
  } else if (request.api == Api::kJoinGroup) {
    groups_.insert(request.group);
    joining_[request.group] = from;
  }
}

void Members::note(const Request& request, const Reply& reply, Gate::Client from) {
  const std::scoped_lock lock(mutex_);
  const bool is_classic = request.api != Api::kConsumerGroupHeartbeat;
  const bool has_share = reply.has(0) && !request.leaves && (!is_classic || request.api == Api::kSyncGroup);
  const bool has_id = request.api == Api::kJoinGroup && (reply.has(0) || reply.has(kMemberIdRequired));
  if (has_share || has_id) {
    Member& member = members_[{request.group, reply.member.empty() ? request.member : reply.member}];
    member = {from, is_classic, has_share || member.has_share};
  }
  if (has_share) {
    joining_.erase(request.group);
  }
}

bool Members::any() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(members_, [](const auto& member) { return member.second.has_share; });
}

bool Members::any_joining() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(joining_, [&](const auto& group) { return !gate_.is_gone(group.second); });
}

void Members::remove_ended() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(members_, [&](const auto& member) {
    const bool has_ended = gate_.is_gone(member.second.client);
    if (has_ended) {
      client_.remove_member(member.first.first, member.first.second, member.second.is_classic);
    }
    return has_ended;
  });
}

void Members::remove_all() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, member] : std::exchange(members_, {})) {
    client_.remove_member(name.first, name.second, member.is_classic);
    joining_[name.first] = member.client;
  }
}

void Members::forget() {
  remove_all();
  const std::scoped_lock lock(mutex_);
  joining_.clear();
  // A run may have ended before it was told its id.
  for (const std::string& group : std::exchange(groups_, {})) {
    for (const std::string& member : client_.members_of(group)) {
      client_.remove_member(group, member, true);
    }
  }
}

}  // namespace samesink::kafka
