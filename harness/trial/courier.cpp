#include "harness/trial/courier.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

std::int64_t now() {
  timespec time{};
  // The clock that stamps files, so that a file written after a delivery is never older than it.
  ::clock_gettime(CLOCK_REALTIME_COARSE, &time);
  return nanoseconds_of(time);
}

std::string variable_name(const std::string& source) {
  std::string name = "SAMESINK_INPUT_" + source;
  std::ranges::transform(name, name.begin(),
                         [](unsigned char c) { return std::isalnum(c) != 0 ? std::toupper(c) : '_'; });
  return name;
}

}  // namespace

Courier::Courier(const Spec& spec, const Layout& layout, Workspace& workspace,
                 const std::vector<std::unique_ptr<Sink>>& sinks)
    : spec_(spec), layout_(layout), workspace_(workspace), sinks_(sinks) {}

std::vector<std::size_t> Courier::sources_in(const Delivery& delivery) const {
  const Step& step = delivery.scenario.steps[delivery.step];
  std::vector<std::size_t> sources;
  for (std::size_t source = 0; source < spec_.sources.size() && !step.rerun; ++source) {
    const SourceMode mode = spec_.sources[source].mode;
    const bool chosen =
        delivery.part == Delivery::Part::kAll || accumulates(mode) == (delivery.part == Delivery::Part::kAccumulating);
    // An input with nothing in this step gains no file, unless the whole batch is empty on purpose.
    if (chosen && (mode != SourceMode::kFiles || step.records.empty() || !records_for(delivery, source).empty())) {
      sources.push_back(source);
    }
  }
  return sources;
}

RecordIds Courier::records_for(const Delivery& delivery, std::size_t source) const {
  const Scenario& scenario = delivery.scenario;
  RecordIds records;
  for (std::size_t step = spec_.sources[source].mode == SourceMode::kLog ? 0 : delivery.step; step <= delivery.step;
       ++step) {
    std::ranges::copy_if(scenario.steps[step].records, std::back_inserter(records),
                         [&](RecordId id) { return scenario.data->input_of(id) == source; });
  }
  return records;
}

std::string Courier::place_of(std::size_t source) const {
  const SourceSpec& spec = spec_.sources[source];
  if (spec.mode == SourceMode::kStdin || spec.mode == SourceMode::kTable) {
    return fmt::format("{}/{}-{}", layout_.input(), source + 1, fs::path(spec.file).filename().string());
  }
  return spec.dir == "." ? layout_.work()
                         : layout_.work() + "/" + (spec.mode == SourceMode::kFiles ? spec.dir : spec.file);
}

std::string Courier::file_of(std::size_t source, std::uint32_t batch) const {
  const SourceSpec& spec = spec_.sources[source];
  return spec.mode == SourceMode::kFiles ? fmt::format("{}/batch-{:04}{}", place_of(source), batch, extension_of(spec))
                                         : place_of(source);
}

std::string Courier::aside_of(std::size_t source) const { return fmt::format("{}/aside-{}", layout_.input(), source); }

void Courier::write(const std::string& path, const Delivery& delivery, std::size_t source) {
  const fs::path file = workspace_.writable(path, false);
  for (fs::path made = file.parent_path(); !fs::exists(made); made = made.parent_path()) {
    workspace_.note(made);
  }
  fs::create_directories(file.parent_path());
  // A log grows in place, under a reader that has it open. Anything else is a new file.
  if (spec_.sources[source].mode != SourceMode::kLog || !fs::is_regular_file(fs::symlink_status(file)) ||
      ::access(file.c_str(), W_OK) != 0) {
    remove_tree(file);
  }
  const Dataset& data = *delivery.scenario.data;
  std::vector<Record> records;
  std::ranges::transform(records_for(delivery, source), std::back_inserter(records),
                         [&](RecordId id) { return data.record(id); });
  const std::string bytes = render_records(spec_.sources[source], data.inputs()[source], records);
  write_at(open_file(file, O_WRONLY | O_CREAT | O_NOFOLLOW).get(), 0, bytes);
  fs::resize_file(file, bytes.size());
  set_mtime(file, last_mtime);
}

bool Courier::append(const Delivery& delivery, std::size_t source) {
  const SourceSpec& spec = spec_.sources[source];
  const Dataset& data = *delivery.scenario.data;
  std::vector<Record> records;
  std::ranges::transform(records_for(delivery, source), std::back_inserter(records),
                         [&](RecordId id) { return data.record(id); });
  Sink& sink = *sinks_[spec_.sink_index(spec.into_sink)];
  return sink.append(spec.into_table, fields_of(spec, data.inputs()[source], records));
}

bool Courier::deliver(const Delivery& delivery, bool paced) {
  const std::vector<std::size_t> sources = sources_in(delivery);
  bool has_files = false;
  if (delivery.part != Delivery::Part::kAccumulating) {
    appended_.clear();
  }
  for (const std::size_t source : sources) {
    const SourceMode mode = spec_.sources[source].mode;
    has_files = has_files || (mode != SourceMode::kTable && mode != SourceMode::kStdin);
    if (mode == SourceMode::kTable && std::ranges::count(appended_, source) == 0) {
      if (!append(delivery, source)) {
        return false;
      }
      appended_.push_back(source);
    }
  }
  appended_.clear();
  while (paced && has_files && now() < last_mtime + kSecond) {
    pause_for(std::chrono::nanoseconds(last_mtime + kSecond - now()));
  }
  last_mtime = has_files ? std::max(last_mtime + kSecond, now()) : now();
  for (const std::size_t source : sources) {
    write(file_of(source, delivery.scenario.steps[delivery.step].batch), delivery, source);
  }
  return true;
}

Digest Courier::digest_of(const Delivery& delivery) const {
  Hasher hasher;
  hasher.add(delivery.scenario.data->digest());
  for (const std::size_t source : sources_in(delivery)) {
    const RecordIds records = records_for(delivery, source);
    hasher.add(file_of(source, delivery.scenario.steps[delivery.step].batch));
    hasher.add(samesink::digest_of({reinterpret_cast<const char*>(records.data()), records.size() * sizeof(RecordId)}));
  }
  return hasher.digest();
}

Environment Courier::variables(const Scenario& scenario, std::size_t step) const {
  const Step& delivered = delivering_step(scenario, step);
  Environment variables = {{"SAMESINK_BATCH", scenario.data->label(delivered.batch, delivered.records)},
                           {"SAMESINK_RUN_ID", fmt::format("run-{:04}", delivered.batch)}};
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    const std::string path = layout_.seen(file_of(source, delivered.batch));
    variables.emplace("SAMESINK_INPUT", path);
    if (!spec_.sources[source].name.empty()) {
      variables[variable_name(spec_.sources[source].name)] = path;
    }
  }
  return variables;
}

std::string Courier::standard_input(bool set_aside) const {
  const std::size_t source =
      std::ranges::find(spec_.sources, SourceMode::kStdin, &SourceSpec::mode) - spec_.sources.begin();
  if (source == spec_.sources.size()) {
    return {};
  }
  return set_aside ? aside_of(source) : place_of(source);
}

void Courier::set_aside(const Scenario& scenario, std::size_t step) {
  const Delivery delivery{scenario, step, Delivery::Part::kReplacing};
  const std::vector<std::size_t> sources = sources_in(delivery);
  last_mtime += sources.empty() ? 0 : kSecond;
  std::ranges::for_each(sources, [&](std::size_t source) { write(aside_of(source), delivery, source); });
}

void Courier::exchange() {
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    if (!accumulates(spec_.sources[source].mode)) {
      // Either may be missing, if its run has moved it away.
      const std::string aside = aside_of(source);
      const std::string place = workspace_.writable(place_of(source), false);
      for (const auto& [from, to] :
           {std::pair(place, aside + "~"), std::pair(aside, place), std::pair(aside + "~", aside)}) {
        if (::rename(from.c_str(), to.c_str()) == 0) {
          workspace_.note(from);
          workspace_.note(to);
        }
      }
    }
  }
}

void Courier::discard_set_aside() {
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    remove_tree(aside_of(source));
    workspace_.note(aside_of(source));
  }
}

}  // namespace samesink
