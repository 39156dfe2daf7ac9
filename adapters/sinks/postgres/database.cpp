#include "adapters/sinks/postgres/database.h"

#include "adapters/base/error.h"
#include "adapters/base/text.h"

namespace samesink::postgres {
namespace {

/// Templates that no state needs are kept up to this size in all, since the same schema tends to come back.
constexpr std::size_t kSpareTemplateBytes = std::size_t{40} << 20;
/// Dead catalog rows pile up and slow every query, so now and then a restore starts over.
constexpr int kReloadsBetweenCopies = 300;

constexpr const char* kSettings =
    "SELECT array_agg(setconfig::text) FROM pg_db_role_setting "
    "WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))";

struct State final : SinkState {
  Contents contents;
  std::shared_ptr<const Digest> template_token;
};

Digest template_key(const Contents& contents) {
  return contents.schema.reloadable ? Hasher().add(contents.schema.digest).add(contents.globals.digest()).digest()
                                    : contents.digest;
}

}  // namespace

Database::Database(Admin& admin) : admin_(admin), own_(admin, "template0", admin.server().chosen_database()) {}

Parameters Database::login() const {
  Parameters login = admin_.server().login();
  login["dbname"] = name();
  return login;
}

void Database::connect() {
  connection_.emplace(login());
  prepare_schema_query(*connection_);
  prepare_globals_query(admin_.server(), *connection_);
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
                     [&] { contents = read_contents(admin_.server(), reader); });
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

  const Digest key = template_key(state->contents);
  // A database cannot be copied while anyone is connected to it.
  if (!mid_run && !templates_.contains(key)) {
    make_template(key);
  }
  state->restorable = templates_.contains(key);
  if (state->restorable) {
    const Template& base = templates_.at(key);
    state->template_token = base.token;
    // A schema's template serves nearly all states, so only the first is charged for it.
    state->bytes = !state->contents.schema.reloadable || base.token.use_count() == 2 ? base.bytes : 0;
  }
  if (!state->restorable || !state->contents.schema.reloadable) {
    state->contents.data.clear();
  }
  share_data(state->contents);
  state->bytes += state->contents.bytes();
  drop_spare_templates();
  return state;
}

void Database::share_data(Contents& contents) {
  std::erase_if(known_data_, [](const auto& known) { return known.second.expired(); });
  for (std::shared_ptr<const Data>& data : contents.data) {
    if (std::shared_ptr<const Data> same = known_data_[data->digest].lock()) {
      data = std::move(same);
    } else {
      known_data_[data->digest] = data;
    }
  }
}

void Database::make_template(const Digest& key) {
  connection_.reset();
  admin_.vacate(name());
  Template made{std::make_unique<OwnedDatabase>(admin_, name()), std::make_shared<Digest>(key)};
  made.bytes = admin_.size_of(made.copy->name());
  if (admin_.server().is_private()) {
    admin_.with_connection(
        [&](Connection& outside) { made.role_dependencies = detach_from_roles(outside, made.copy->name()); });
  }
  templates_.emplace(key, std::move(made));
}

/// A state cannot do this as it dies, which may be on any thread, or after the server.
void Database::drop_spare_templates() {
  std::size_t spare = 0;
  std::erase_if(templates_, [&](const auto& entry) {
    return entry.second.token.use_count() == 1 && (spare += entry.second.bytes) > kSpareTemplateBytes;
  });
}

void Database::restore(const SinkState& state) {
  require(state.restorable, "only a restorable state is restored");
  const Contents& wanted = dynamic_cast<const State&>(state).contents;
  Contents now = read(false);
  if (template_key(now) != template_key(wanted) || ++reloads_ > kReloadsBetweenCopies) {
    start_over(now, wanted);
    now = read(false);
    require(template_key(now) == template_key(wanted), "a copy of a template has the template's schema");
  }
  if (now.digest != wanted.digest) {
    connection_->transaction("BEGIN", [&] { reload(*connection_, now, wanted); });
  }
  drop_spare_templates();
}

void Database::start_over(const Contents& now, const Contents& wanted) {
  const Template& base = templates_.at(template_key(wanted));
  connection_.reset();
  admin_.vacate(name());
  admin_.drop(name());
  if (now.globals != wanted.globals) {
    admin_.with_connection([&](Connection& outside) { write_globals(admin_.server(), outside, wanted.globals); });
  }
  admin_.create(name(), base.copy->name());
  reloads_ = 0;
  admin_.with_connection([&](Connection& outside) {
    if (!base.role_dependencies.empty()) {
      attach_to_roles(outside, name(), base.role_dependencies);
    }
    outside.run(join(wanted.schema.properties, "; "));
  });
}

}  // namespace samesink::postgres
