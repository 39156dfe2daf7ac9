#pragma once

#include <string>
#include <vector>

#include "harness/cli/init/draft.h"
#include "harness/cli/init/greeting.h"
#include "harness/engine/clean_run.h"

namespace samesink {

/// "db.example.com:5432".
[[nodiscard]] std::string text_of(const Address& address);

/// Adds the sink that stands in for a server. False if none can, or if the draft has it already.
[[nodiscard]] bool add_server(const Visit& visit, Draft& draft);

/// Adds the sink for a server's variable that is not set, if a failed command's last line names one.
[[nodiscard]] bool add_server_for_variable(const std::string& output, Draft& draft);

/// Adds the buckets, queues and streams that a failed run asked for. False if there is no new one.
[[nodiscard]] bool add_cloud_resources(const Attempt& failed, Draft& draft);

/// The places on its servers that a run looked for records in, as `source.into` names them.
[[nodiscard]] std::vector<std::string> places_asked_about(const Attempt& run);

}  // namespace samesink
