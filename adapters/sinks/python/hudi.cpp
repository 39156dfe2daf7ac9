#include "adapters/sinks/python/lake.h"
#include "adapters/sinks/recognise.h"

namespace samesink {
namespace python {
namespace {

Needs hudi_needs() { return {"hudi", "hudi-rs", {"hudi 0.5.*"}, {"hudi==0.5.0"}}; }

class HudiType final : public SinkType {
 public:
  using SinkType::SinkType;

  [[nodiscard]] Traits traits() const override { return {}; }

  void start(const std::filesystem::path& scratch) override { installation_ = install(hudi_needs(), scratch); }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<LakeSink>(spec(), installation_, context);
  }

 private:
  Installation installation_;
};

}  // namespace
}  // namespace python

std::unique_ptr<SinkType> read_hudi_sink(const std::string& name, const TomlTable& table) {
  return std::make_unique<python::HudiType>(read_sink_spec(name, table, {"path"}, true));
}

std::optional<std::string> find_hudi_sink(const FoundFile& file) {
  const std::size_t timeline = file.name.find("/.hoodie/");
  return timeline != std::string::npos ? std::optional(file.name.substr(0, timeline)) : std::nullopt;
}

std::string fetch_hudi() { return python::fetch(python::hudi_needs()); }

}  // namespace samesink
