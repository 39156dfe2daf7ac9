#include "adapters/sinks/postgres/database.h"

#include <fmt/core.h>

#include "adapters/base/error.h"

namespace samesink::postgres {
namespace {

constexpr std::size_t kEmptyDatabaseBytes = std::size_t{8} << 20;
/// Templates that no state needs are kept up to this many in all, since the same schema tends to come back.
constexpr std::size_t kTemplatesKept = 6;
/// Dead catalog rows pile up and slow every query, so now and then a restore starts over.
constexpr int kReloadsBetweenCopies = 300;

constexpr const char* kSettings =
    "SELECT array_agg(setconfig::text) FROM pg_db_role_setting "
    "WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())";

struct State final : SinkState {
  Contents contents;
  std::shared_ptr<const Digest> template_token;
};

Digest template_key(const Contents& contents) {
  return contents.schema.reloadable ? contents.schema.digest : contents.digest;
}

}  // namespace

Database::Database(Admin& admin) : admin_(admin), own_(admin, "template0") {}

void Database::connect() {
  Parameters login = admin_.server().login();
  login["dbname"] = name();
  connection_.emplace(login);
  prepare_schema_query(*connection_);
  settings_ = connection_->value(kSettings);
}

Connection& Database::connection() {
  try {
    if (connection_ && connection_->value(kSettings) == settings_ && connection_->is_original()) {
      return *connection_;
    }
  } catch (const std::runtime_error&) {
    // A pipeline may end every other connection to its database. A dead server fails again below.
    connection_.reset();
  }
  connect();
  return *connection_;
}

Contents Database::read(bool impatient) {
  Connection& reader = connection();
  Contents contents;
  reader.transaction(impatient ? "BEGIN READ ONLY; SET LOCAL lock_timeout = 1" : "BEGIN READ ONLY",
                     [&] { contents = read_contents(reader); });
  return contents;
}

std::shared_ptr<const SinkState> Database::capture(bool mid_run) {
  auto state = std::make_shared<State>();
  try {
    state->contents = read(mid_run);
  } catch (const SqlError& error) {
    if (mid_run && error.is_lock_timeout()) {
      return nullptr;
    }
    throw;
  }
  state->digest = state->contents.digest;

  std::erase_if(known_data_, [](const auto& known) { return known.second.expired(); });
  for (std::shared_ptr<const Data>& data : state->contents.data) {
    if (std::shared_ptr<const Data> same = known_data_[data->digest].lock()) {
      data = std::move(same);
      continue;
    }
    known_data_[data->digest] = data;
    for (const std::string& page : data->pages) {
      state->bytes += page.size();
    }
  }

  const Digest key = template_key(state->contents);
  // A database cannot be copied while anyone is connected to it.
  if (!mid_run && !templates_.contains(key)) {
    make_template(key);
    state->bytes = 2 * state->bytes + kEmptyDatabaseBytes;
  }
  state->restorable = templates_.contains(key);
  if (state->restorable) {
    state->template_token = templates_.at(key).token;
  }
  return state;
}

void Database::make_template(const Digest& key) {
  for (auto entry = templates_.begin(); entry != templates_.end() && templates_.size() >= kTemplatesKept;) {
    entry = entry->second.token.use_count() == 1 ? templates_.erase(entry) : std::next(entry);
  }
  connection_.reset();
  admin_.vacate(name());
  templates_.emplace(key, Template{std::make_unique<OwnedDatabase>(admin_, name()), std::make_shared<Digest>(key)});
}

void Database::restore(const SinkState& state) {
  require(state.restorable, "only a restorable state is restored");
  const Contents& wanted = dynamic_cast<const State&>(state).contents;
  Contents now = read(false);
  if (template_key(now) != template_key(wanted) || ++reloads_ > kReloadsBetweenCopies) {
    start_over(wanted);
    now = read(false);
    require(template_key(now) == template_key(wanted), "a copy of a template has the template's schema");
  }
  if (now.digest != wanted.digest) {
    connection_->transaction("BEGIN", [&] { reload(*connection_, now, wanted); });
  }
}

void Database::start_over(const Contents& wanted) {
  connection_.reset();
  admin_.vacate(name());
  admin_.drop(name());
  admin_.create(name(), templates_.at(template_key(wanted)).copy->name());
  reloads_ = 0;
  for (const std::string& setting : wanted.schema.settings) {
    const std::size_t equals = setting.find('=');
    admin_.set_default(name(), setting.substr(0, equals), setting.substr(equals + 1));
  }
}

}  // namespace samesink::postgres
