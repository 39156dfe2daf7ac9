#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "adapters/relay/codec.h"
#include "adapters/relay/label.h"
#include "adapters/sinks/postgres/sql_text.h"

namespace samesink::postgres {

/// Version 3 of PostgreSQL's frontend/backend protocol.
///
/// A request is a Query, a FunctionCall, the rows of a COPY, or a run of extended-query messages that ends in
/// Sync or Flush. Where a client sends several Executes before either, each is a request of its own, to which we add
/// a Flush: that makes the server answer and changes nothing else, so every commit in a pipeline is a point.
class Protocol final : public Codec {
 public:
  /// A client that asks for any database but `database` is refused.
  Protocol(Labeller label, std::string database, std::filesystem::path workspace = {})
      : label_(std::move(label)), database_(std::move(database)), workspace_(std::move(workspace)) {}

  [[nodiscard]] std::optional<Request> take_request(std::string_view& input) override;
  [[nodiscard]] std::string_view take_replies(std::string_view& input) override;
  [[nodiscard]] bool reply_due() const override { return ready_due_ || answers_due_ > 0; }

  /// The process that serves this connection, or 0 before the server has said.
  [[nodiscard]] std::uint32_t backend_pid() const { return backend_pid_; }

 private:
  enum class Phase { kOpening, kAuthenticating, kReady };
  enum class Copy { kNone, kSimple, kExtended };

  /// The messages of the request that is being gathered.
  struct Draft {
    std::string bytes;
    std::size_t answers = 0;  ///< How many of them the server answers, ReadyForQuery aside.
    std::optional<SqlText> executed;
    std::string prepared;        ///< The SQL last parsed or bound.
    bool reads_catalog = false;  ///< It parses, plans or describes a statement about the database.
  };

  std::optional<Request> take_opening(std::string_view& input);
  [[nodiscard]] Request check_startup(std::string_view packet) const;
  std::optional<Request> add_message(std::string_view message);
  std::optional<Request> add_copy_message(std::string_view message);
  void note_names(char type, std::string_view body);
  Request close_draft(char last_type);
  Effect effect_of(const Draft& draft, bool ends_implicit_transaction);
  [[nodiscard]] std::vector<Effect> looks_of(const SqlText& sql) const;
  void note_reply(char type, std::string_view body);

  Labeller label_;
  std::string database_;
  std::filesystem::path workspace_;
  Phase phase_ = Phase::kOpening;
  std::uint32_t backend_pid_ = 0;
  std::map<std::string, SqlText> statements_;
  std::map<std::string, SqlText> portals_;
  Draft draft_;

  bool in_transaction_ = false;  ///< In a block that BEGIN opened.
  bool awaits_commit_ = false;   ///< An Execute outside any block has written, and Sync will commit it.
  bool skipping_ = false;        ///< After an error in an extended query, the server ignores all up to Sync.
  bool extended_ = false;        ///< The last request was not a Query or a FunctionCall.
  Copy copy_ = Copy::kNone;
  std::string copy_sql_;
  bool copy_commits_ = false;
  bool ready_due_ = false;
  std::size_t answers_due_ = 0;
};

}  // namespace samesink::postgres
