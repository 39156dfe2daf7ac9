#pragma once

#include "adapters/sinks/python/host.h"
#include "adapters/sinks/sink.h"

namespace samesink::python {

/// A table format that its own project's library reads, from the workspace or from a copy of an aws sink's objects.
class LakeSink : public Sink {
 public:
  LakeSink(const SinkSpec& spec, const Installation& installation, const SinkContext& context);

  Snapshot snapshot() override { return read({}); }
  void require_alive() const override { host_.require_alive(); }

 protected:
  /// Calls the script with the table's `Place` and with `arguments`.
  Json ask(const std::string& method, Json arguments);
  Snapshot read(Json arguments);

 private:
  const SinkSpec& spec_;
  SinkContext context_;
  Host host_;
};

/// The name of a sink's only table: that of its folder.
[[nodiscard]] std::string table_name(const SinkSpec& spec);

}  // namespace samesink::python
