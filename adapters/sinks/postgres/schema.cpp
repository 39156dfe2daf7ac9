// One prepared query describes every object that was made after initdb, which gives those ids from 16384 up.
// Common objects are described by name, so that a table which a run drops and makes again is the same table.
// The rest count with their raw catalog rows, ids included, which can only tell too many schemas apart.

#include "adapters/sinks/postgres/schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace samesink::postgres {
namespace {

// Each row is a role, a description and two details. The roles are in `read_schema`.
constexpr const char* kCommonObjects = R"(
WITH relation AS MATERIALIZED (
  SELECT c.*, format('%I.%I', n.nspname, c.relname) AS name
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.oid >= 16384 AND c.relpersistence <> 't' AND n.nspname <> 'pg_toast')
SELECT 'data'::text, relkind::text || name,
  (SELECT string_agg(quote_ident(attname), ',' ORDER BY attnum) FROM pg_attribute
   WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''),
  r.oid IN (SELECT unnest(ARRAY[conrelid, confrelid]) FROM pg_constraint WHERE oid >= 16384 AND contype = 'f')
FROM relation r WHERE relkind IN ('r', 'S', 'm')
UNION ALL SELECT CASE relkind WHEN 'm' THEN 'fixed' END,
  ROW(name, relkind, relpersistence, relowner, relacl, reloptions, relam, relrowsecurity, relforcerowsecurity,
      relreplident, relispopulated, pg_get_expr(relpartbound, r.oid),
      CASE relkind WHEN 'p' THEN pg_get_partkeydef(r.oid) END,
      CASE WHEN relkind IN ('i', 'I') THEN
        (SELECT ROW(pg_get_indexdef(r.oid), indisvalid, indisclustered) FROM pg_index WHERE indexrelid = r.oid) END,
      CASE relkind WHEN 'S' THEN
        (SELECT ROW(seqtypid, seqstart, seqincrement, seqmax, seqmin, seqcache, seqcycle,
                    ARRAY(SELECT ROW(refobjid::regclass, refobjsubid) FROM pg_depend
                          WHERE classid = 'pg_class'::regclass AND objid = r.oid AND refobjsubid > 0))
         FROM pg_sequence WHERE seqrelid = r.oid) END,
      ARRAY(SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = r.oid ORDER BY inhseqno),
      ARRAY(SELECT ROW(attname, format_type(atttypid, atttypmod), attnotnull, attidentity, attgenerated, attcollation,
                       attacl, (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = r.oid AND adnum = attnum))
            FROM pg_attribute WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum))::text,
  NULL, NULL FROM relation r
UNION ALL SELECT CASE WHEN contype IN ('c', 'n') AND NOT convalidated THEN 'fixed' END,
  ROW(conrelid::regclass, contypid::regtype, conname, pg_get_constraintdef(oid))::text, NULL, NULL
FROM pg_constraint WHERE oid >= 16384 AND (conrelid = 0 OR conrelid IN (SELECT oid FROM relation))
UNION ALL SELECT CASE WHEN tgenabled IN ('A', 'R') THEN 'fixed' ELSE 'trigger' END,
  ROW(tgrelid::regclass, tgenabled, CASE WHEN NOT tgisinternal THEN pg_get_triggerdef(oid) END)::text, NULL, NULL
FROM pg_trigger WHERE oid >= 16384 AND tgrelid IN (SELECT oid FROM relation)
UNION ALL SELECT CASE WHEN ev_enabled IN ('A', 'R') THEN 'fixed' WHEN ev_type <> '1' THEN 'trigger' END,
  ROW(ev_enabled, pg_get_ruledef(oid))::text, NULL, NULL
FROM pg_rewrite WHERE oid >= 16384 AND ev_class IN (SELECT oid FROM relation)
UNION ALL SELECT NULL,
  ROW(oid::regprocedure, proowner, proacl,
      CASE WHEN prokind = 'a' THEN oid::text WHEN probin IS NULL THEN pg_get_functiondef(oid) ELSE prosrc END)::text,
  NULL, NULL
FROM pg_proc WHERE oid >= 16384 AND pronamespace NOT IN (SELECT oid FROM pg_namespace WHERE nspname ~ '^pg_temp')
UNION ALL SELECT NULL,
  ROW(t.oid::regtype, typtype, format_type(typbasetype, typtypmod), typnotnull, typdefault, typacl,
      ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder))::text, NULL, NULL
FROM pg_type t WHERE oid >= 16384 AND typrelid = 0 AND typcategory <> 'A'
UNION ALL SELECT NULL, ROW(nspname, nspowner, nspacl)::text, NULL, NULL FROM pg_namespace WHERE nspname !~ '^pg_'
UNION ALL SELECT NULL, ROW(pg_describe_object(classoid, objoid, objsubid), description)::text, NULL, NULL
FROM pg_description WHERE objoid >= 16384
UNION ALL SELECT 'large object', oid::text, NULL, NULL FROM pg_largeobject_metadata
UNION ALL SELECT 'superuser', '', NULL, NULL WHERE current_setting('is_superuser') = 'on'
)";

// The first detail is the statement that brings it about. ALTER ... SET would take a list of names for one name, so
// such a setting goes through the session.
constexpr const char* kProperties = R"(
UNION ALL SELECT 'owner', ROW(datdba::regrole, datconnlimit, shobj_description(oid, 'pg_database'))::text,
  format('ALTER DATABASE %1$I OWNER TO %2$s; ALTER DATABASE %1$I CONNECTION LIMIT %3$s; '
         'COMMENT ON DATABASE %1$I IS %4$L; REVOKE ALL ON DATABASE %1$I FROM PUBLIC, %2$s',
         datname, datdba::regrole, datconnlimit, shobj_description(oid, 'pg_database')), NULL
FROM pg_database WHERE datname = current_database()
UNION ALL SELECT 'property', ROW(grantee::regrole, privilege_type, bool_or(is_grantable))::text,
  format('GRANT %s ON DATABASE %I TO %s %s', privilege_type, current_database(),
         CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
         CASE WHEN bool_or(is_grantable) THEN 'WITH GRANT OPTION' END), NULL
FROM pg_database, aclexplode(coalesce(datacl, acldefault('d', datdba))) WHERE datname = current_database()
GROUP BY grantee, privilege_type
UNION ALL SELECT 'property', ROW(setrole::regrole, setting)::text,
  format(CASE WHEN name ~ '^(search_path|temp_tablespaces|.*_preload_libraries)$'
              THEN 'SELECT set_config(%3$L, %4$L, true); ALTER %1$s DATABASE %2$I SET %3$I FROM CURRENT'
              ELSE 'ALTER %1$s DATABASE %2$I SET %3$I = %4$L' END,
         CASE WHEN setrole <> 0 THEN 'ROLE ' || setrole::regrole || ' IN' END, current_database(), name,
         substr(setting, length(name) + 2)), NULL
FROM pg_db_role_setting, unnest(setconfig) setting, split_part(setting, '=', 1) name
WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())
)";

constexpr std::array kRareCatalogs = {"pg_cast",        "pg_collation",      "pg_default_acl",     "pg_event_trigger",
                                      "pg_extension",   "pg_foreign_server", "pg_operator",        "pg_policy",
                                      "pg_publication", "pg_statistic_ext",  "pg_publication_rel", "pg_ts_config"};

}  // namespace

void prepare_schema_query(Connection& connection) {
  std::string query = std::string(kCommonObjects) + kProperties;
  for (const char* catalog : kRareCatalogs) {
    query += fmt::format(" UNION ALL SELECT NULL, x::text, NULL, NULL FROM {} x WHERE oid >= 16384", catalog);
  }
  connection.run("PREPARE describe_schema AS " + query);
}

Schema read_schema(Connection& connection) {
  Schema schema;
  bool superuser = false;
  for (const Result::Row& row : connection.run("EXECUTE describe_schema").rows) {
    const std::string role = row[0].value_or("");
    const std::string& text = *row[1];
    schema.digest += digest_of(text);
    if (role == "data") {
      schema.relations.push_back(
          {static_cast<Relation::Kind>(text[0]), text.substr(1), row[2].value_or(""), row[3] == "t"});
    } else if (role == "owner" || role == "property") {
      schema.properties.insert(role == "owner" ? schema.properties.begin() : schema.properties.end(), *row[2]);
    }
    schema.has_large_objects = schema.has_large_objects || role == "large object";
    schema.has_triggers = schema.has_triggers || role == "trigger";
    schema.reloadable = schema.reloadable && role != "fixed";
    superuser = superuser || role == "superuser";
  }
  // Only a superuser can turn triggers off.
  schema.reloadable = schema.reloadable && !schema.has_large_objects && (superuser || !schema.has_triggers);
  std::ranges::sort(schema.relations, {}, &Relation::name);
  return schema;
}

}  // namespace samesink::postgres
