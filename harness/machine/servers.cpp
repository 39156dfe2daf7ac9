#include "harness/machine/servers.h"

#include "adapters/os/log.h"

namespace samesink {

namespace fs = std::filesystem;

namespace {

// A workspace holds the project, a delivery, the sinks and a copy of them for reading.
constexpr std::uint64_t kCopiesPerWorker = 6;

constexpr std::ptrdiff_t kMostRecords = 10'000;

}  // namespace

std::shared_ptr<const Table> first_records(const Spec& spec, const Dataset& data) {
  const auto table = std::make_shared<Table>();
  for (std::size_t source = 0; source < spec.sources.size(); ++source) {
    const Input& input = data.inputs()[source];
    const std::vector first(input.records.begin(),
                            input.records.begin() + std::min(std::ssize(input.records), kMostRecords));
    for (const Fields& fields : fields_of(spec.sources[source], input, first)) {
      table->add(fields);
    }
  }
  return table;
}

Servers::Servers(Spec loaded, const fs::path& out, std::size_t workers)
    : spec(std::move(loaded)),
      data(load_dataset(spec)),
      records(first_records(spec, *data)),
      project(spec, {fs::weakly_canonical(fs::absolute(out))}),
      scratch(project.bytes() * kCopiesPerWorker * workers, spec.project) {
  log::info("scratch space: {}", scratch.path().string());
  for (std::size_t index = 0; index < spec.sinks.size(); ++index) {
    const fs::path folder = scratch.path() / ("sink-" + std::to_string(index));
    fs::create_directory(folder);
    fs::permissions(folder, fs::perms::owner_all | fs::perms::group_exec | fs::perms::others_exec);
    try {
      spec.sinks[index]->start(folder);
    } catch (...) {
      spec.sinks.clear();
      throw;
    }
  }
}

void Servers::note_lull(std::chrono::nanoseconds length) {
  for (auto known = longest_lull(); known < length && !longest_lull_.compare_exchange_weak(known, length);) {
  }
}

// Servers must stop before their folders go.
Servers::~Servers() { spec.sinks.clear(); }

}  // namespace samesink
