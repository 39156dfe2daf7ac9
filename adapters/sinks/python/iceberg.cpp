#include "adapters/base/text.h"
#include "adapters/sinks/python/lake.h"
#include "adapters/sinks/recognise.h"
#include "adapters/sinks/sqlite_sink.h"

namespace samesink {
namespace python {
namespace {

// A catalog that has just been made has no tables of its own yet.
constexpr const char* kFindCatalog = "SELECT 1 FROM sqlite_master WHERE name = 'iceberg_tables'";
constexpr const char* kListTables =
    "SELECT table_namespace || '.' || table_name, metadata_location FROM iceberg_tables";

Needs iceberg_needs() {
  return {"iceberg", "PyIceberg", {"pyiceberg 0.1?.*", "pyarrow *"}, {"pyiceberg[pyarrow,sql-sqlite]==0.11.1"}};
}

class IcebergSink final : public LakeSink {
 public:
  IcebergSink(const SinkSpec& spec, const Installation& installation, SinkType* catalog, const SinkContext& context)
      : LakeSink(spec, installation, context),
        catalog_type_(catalog),
        catalog_(catalog == nullptr ? nullptr : catalog->open(context)) {}

  Snapshot snapshot() override {
    Json locations;
    if (catalog_) {
      Table found;
      Table tables;
      std::optional<std::string> error = catalog_->query(kFindCatalog, found);
      error = found.size() == 0 ? error : catalog_->query(kListTables, tables);
      if (error) {
        return {.unreadable = {{"", "its catalog cannot be read: " + *error}}};
      }
      locations = Json::object();
      for (std::size_t index = 0; index < tables.size(); ++index) {
        locations[tables.row(index)[0].text] = tables.row(index)[1].text;
      }
    }
    return read({{"locations", locations}});
  }

  void describe(Effect& effect) override {
    if (catalog_ && catalog_type_->owns(effect.path)) {
      catalog_->describe(effect);
    }
  }

  Recovery* recovery() override { return catalog_ ? catalog_->recovery() : nullptr; }

 private:
  const SinkType* catalog_type_;
  std::unique_ptr<Sink> catalog_;
};

class IcebergType final : public SinkType {
 public:
  IcebergType(const std::string& name, const TomlTable& table)
      : SinkType(read_sink_spec(name, table, {"path", "catalog"}, true)) {
    if (const std::optional<std::string> catalog = table.inner_path("catalog")) {
      catalog_ = sqlite_sink_for({.name = name, .path = *catalog});
    }
  }

  [[nodiscard]] Traits traits() const override { return {}; }
  [[nodiscard]] bool owns(const std::string& file) const override {
    return SinkType::owns(file) || (catalog_ && catalog_->owns(file));
  }

  void start(const std::filesystem::path& scratch) override { installation_ = install(iceberg_needs(), scratch); }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<IcebergSink>(spec(), installation_, catalog_.get(), context);
  }

 private:
  std::unique_ptr<SinkType> catalog_;
  Installation installation_;
};

}  // namespace
}  // namespace python

std::unique_ptr<SinkType> read_iceberg_sink(const std::string& name, const TomlTable& table) {
  return std::make_unique<python::IcebergType>(name, table);
}

std::optional<std::string> find_iceberg_sink(const FoundFile& file) {
  const bool is_metadata = glob_matches("*/metadata/*.metadata.json", file.name);
  return is_metadata ? std::optional(file.name.substr(0, file.name.find('/'))) : std::nullopt;
}

std::string fetch_iceberg() { return python::fetch(python::iceberg_needs()); }

}  // namespace samesink
