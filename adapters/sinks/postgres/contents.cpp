#include "adapters/sinks/postgres/contents.h"

#include <fmt/core.h>

#include "adapters/base/text.h"

namespace samesink::postgres {
namespace {

Data read_data(Connection& connection, const Relation& relation) {
  Data data;
  if (relation.kind == Relation::Kind::kSequence) {
    data.pages = {connection.value(fmt::format("SELECT last_value || ',' || is_called FROM {}", relation.name))};
  } else if (relation.kind == Relation::Kind::kTable ||
             connection.value(fmt::format("SELECT relispopulated FROM pg_class WHERE oid = {}::regclass",
                                          connection.quote(relation.name))) == "t") {
    connection.read_pages(fmt::format("SELECT quote_literal(ROW(t.*)::text) FROM ONLY {} t", relation.name),
                          [&](const Result& page) {
                            std::string literals;
                            for (const Result::Row& row : page.rows) {
                              literals.append(literals.empty() ? "" : ",").append(*row[0]);
                            }
                            if (!literals.empty()) {
                              literals.shrink_to_fit();
                              data.pages.push_back(std::move(literals));
                            }
                          });
  }
  Hasher hasher;
  for (const std::string& page : data.pages) {
    hasher.add(digest_of(page));
  }
  data.digest = hasher.digest();
  return data;
}

void write_data(Connection& connection, const Relation& relation, const Data& data) {
  for (const std::string& page : data.pages) {
    if (relation.kind == Relation::Kind::kSequence) {
      connection.run(fmt::format("SELECT setval({}, {})", connection.quote(relation.name), page));
    } else {
      const std::string target = relation.columns.empty() ? "" : "(" + relation.columns + ") OVERRIDING SYSTEM VALUE";
      connection.run(fmt::format("INSERT INTO {0} {1} SELECT {2} FROM unnest(ARRAY[{3}]::{0}[])", relation.name, target,
                                 relation.columns, page));
    }
  }
}

}  // namespace

std::size_t Contents::bytes() const {
  std::size_t size = sizeof *this + globals.bytes();
  for (const Relation& relation : schema.relations) {
    size += sizeof relation + relation.name.size() + relation.columns.size();
  }
  for (const std::string& statement : schema.properties) {
    size += sizeof(std::string) + statement.size();
  }
  for (const std::shared_ptr<const Data>& held : data) {
    size += sizeof(Data);
    for (const std::string& page : held->pages) {
      size += page.capacity();
    }
  }
  return size;
}

Contents read_contents(const Server& server, Connection& connection) {
  Contents contents{.globals = read_globals(server, connection), .schema = read_schema(connection)};
  Hasher hasher;
  hasher.add(contents.globals.digest()).add(contents.schema.digest);
  for (const Relation& relation : contents.schema.relations) {
    contents.data.push_back(std::make_shared<const Data>(read_data(connection, relation)));
    hasher.add(contents.data.back()->digest);
  }
  if (contents.schema.has_large_objects) {
    hasher.add(connection.value(
        "SELECT string_agg(encode(sha256(lo_get(oid)), 'hex'), '' ORDER BY oid) FROM pg_largeobject_metadata"));
  }
  contents.digest = hasher.digest();
  return contents;
}

void reload(Connection& connection, const Contents& now, const Contents& wanted) {
  const std::vector<Relation>& relations = wanted.schema.relations;
  const auto differs = [&](std::size_t i) { return now.data[i]->digest != wanted.data[i]->digest; };
  // TRUNCATE, unlike DELETE, puts the rows back in their old order, but it takes tables that foreign keys join
  // together.
  bool with_linked = false;
  for (std::size_t i = 0; i < relations.size(); ++i) {
    with_linked = with_linked || (relations[i].linked && differs(i));
  }
  std::vector<std::size_t> stale;
  std::vector<std::string> tables;
  for (std::size_t i = 0; i < relations.size(); ++i) {
    if (differs(i) || (with_linked && relations[i].linked)) {
      stale.push_back(i);
      if (relations[i].kind == Relation::Kind::kTable) {
        tables.push_back("ONLY " + relations[i].name);
      }
    }
  }
  if (wanted.schema.has_triggers) {
    connection.run("SET LOCAL session_replication_role = replica");
  }
  if (!tables.empty()) {
    connection.run(fmt::format("TRUNCATE {} CASCADE", join(tables, ", ")));
  }
  for (const std::size_t i : stale) {
    write_data(connection, relations[i], *wanted.data[i]);
  }
}

}  // namespace samesink::postgres
