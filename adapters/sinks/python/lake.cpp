#include "adapters/sinks/python/lake.h"

namespace samesink::python {

LakeSink::LakeSink(const SinkSpec& spec, const Installation& installation, const SinkContext& context)
    : spec_(spec), context_(context), host_(installation, context.scratch) {}

Json LakeSink::ask(const std::string& method, Json arguments) {
  const std::filesystem::path objects = context_.scratch / "s3";
  if (!spec_.objects.empty()) {
    context_.copy_objects(spec_.objects, objects);
  }
  arguments["place"] = {{"name", table_name(spec_)},
                        {"folder", spec_.objects.empty() ? context_.workspace / spec_.path : objects / spec_.objects},
                        {"workspace", context_.workspace},
                        {"seen", context_.options_for({}).environment.at("PWD")},
                        {"objects", objects},
                        {"prefix", spec_.objects}};
  return host_.call(method, arguments).result;
}

Snapshot LakeSink::read(Json arguments) {
  Snapshot snapshot;
  add_reading(ask("read", std::move(arguments)), snapshot);
  return snapshot;
}

std::string table_name(const SinkSpec& spec) {
  return spec.path == "." ? spec.name : std::filesystem::path(spec.path + spec.objects).filename().string();
}

}  // namespace samesink::python
