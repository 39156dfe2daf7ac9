#pragma once

#include <string_view>

#include "scenarios/effect.h"

namespace samesink::mysql {

/// What the server last said of a session. Its flag for a transaction misses some commits, so the text decides too.
struct SessionState {
  bool in_transaction = false;
  bool autocommit = true;
};

/// Whether `sql` commits, only reads or concerns only its session, if it is sent now.
[[nodiscard]] Effect nature_of(std::string_view sql, SessionState state);

}  // namespace samesink::mysql
