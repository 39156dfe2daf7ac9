#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "adapters/sinks/postgres/admin.h"
#include "adapters/sinks/postgres/contents.h"
#include "adapters/sinks/sink.h"

namespace samesink::postgres {

/// One worker's scratch database, and the way back to its earlier states.
///
/// A state is the rows and sequence values, plus a template: a copy of the database from some moment at which it
/// had the same schema. Restoring reloads the tables that differ, after starting over from the template if the
/// schema or the server's roles differ too. Where rows alone cannot bring a state back, each state has a template of
/// its own.
class Database {
 public:
  explicit Database(Admin& admin);

  [[nodiscard]] const std::string& name() const { return own_.name(); }

  [[nodiscard]] Parameters login() const;
  /// With the search path that the pipeline's next connection would have.
  [[nodiscard]] Connection& connection();

  [[nodiscard]] std::shared_ptr<const SinkState> capture(bool mid_run);
  void restore(const SinkState& state);

 private:
  /// States share the token, so a template whose token only we hold is no longer needed.
  struct Template {
    std::unique_ptr<OwnedDatabase> copy;
    std::shared_ptr<const Digest> token;
    std::size_t bytes = 0;
    std::string role_dependencies;  ///< From `detach_from_roles`.
  };

  void connect();
  [[nodiscard]] Contents read(bool impatient);
  void share_data(Contents& contents);
  void make_template(const Digest& key);
  void drop_spare_templates();
  void start_over(const Contents& now, const Contents& wanted);

  Admin& admin_;
  OwnedDatabase own_;
  std::map<Digest, Template> templates_;
  std::optional<Connection> connection_;
  std::string settings_;  ///< The database's, when `connection_` was opened.
  std::map<Digest, std::weak_ptr<const Data>> known_data_;
  int reloads_ = 0;
};

}  // namespace samesink::postgres
