#include "harness/machine/deliveries.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "adapters/os/files.h"
#include "adapters/sources/messages.h"
#include "harness/machine/tracer/links.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

std::string variable_name(const std::string& source) {
  std::string name = "SAMESINK_INPUT_" + source;
  std::ranges::transform(name, name.begin(),
                         [](unsigned char c) { return std::isalnum(c) != 0 ? std::toupper(c) : '_'; });
  return name;
}

bool reaches(Deliver::Part part, const Mode& mode) {
  switch (part) {
    case Deliver::Part::kAll:
    case Deliver::Part::kUncommitted:
    case Deliver::Part::kCut:
      return true;
    case Deliver::Part::kRest:
      return mode.grows;
    default:
      return mode.accumulates == (part == Deliver::Part::kAccumulating);
  }
}

}  // namespace

Deliveries::Deliveries(const Spec& spec, Surroundings& around, Workspace& workspace, Dates& dates, Unsynced& unsynced,
                       Sinks& sinks, Webhooks& webhooks)
    : spec_(spec),
      around_(around),
      layout_(around.paths.layout()),
      workspace_(workspace),
      dates_(dates),
      unsynced_(unsynced),
      sinks_(sinks),
      webhooks_(webhooks) {}

void Deliveries::prepare() {
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    if (const std::string inbox = folder_of(file_of(source, 1));
        mode_of(spec_.sources[source].mode).file_per_batch && !fs::exists(inbox)) {
      fs::create_directories(dates_.writable(inbox, true));
    }
  }
  dates_.date_own_writes();
}

std::vector<std::size_t> Deliveries::sources_in(const Deliver& delivery) const {
  const Step& step = delivery.scenario->steps[delivery.step];
  std::vector<std::size_t> sources;
  for (std::size_t source = 0; source < spec_.sources.size() && !step.rerun; ++source) {
    const Mode& mode = mode_of(spec_.sources[source].mode);
    const auto is_its_own = [&](RecordId id) { return delivery.scenario->data->input_of(id) == source; };
    // An input with nothing in this step gains no file, unless the whole batch is empty on purpose.
    if (reaches(delivery.part, mode) &&
        (!mode.file_per_batch || step.records.empty() || std::ranges::any_of(step.records, is_its_own))) {
      sources.push_back(source);
    }
  }
  return sources;
}

std::vector<Record> Deliveries::records_for(const Deliver& delivery, std::size_t source) const {
  const Scenario& scenario = *delivery.scenario;
  std::vector<Record> records;
  const Mode& mode = mode_of(spec_.sources[source].mode);
  const std::size_t first = mode.grows ? first_step_in_log(scenario, delivery.step) : delivery.step;
  for (std::size_t step = mode.select != nullptr ? 0 : first; step <= delivery.step; ++step) {
    for (const RecordId id : scenario.steps[step].records) {
      if (scenario.data->input_of(id) == source) {
        records.push_back(scenario.data->record(id));
      }
    }
  }
  return mode.select != nullptr ? mode.select(spec_.sources[source], scenario.data->inputs()[source], records)
                                : records;
}

std::string Deliveries::file_of(std::size_t source, std::uint32_t batch) const {
  const SourceSpec& spec = spec_.sources[source];
  return mode_of(spec.mode).file(spec, {layout_.work(), layout_.input()}, source + 1, batch);
}

std::string Deliveries::aside_of(std::size_t source) const {
  return fmt::format("{}/aside-{}", layout_.input(), source);
}

bool Deliveries::insert(const Deliver& delivery, std::size_t source, Seen& seen) {
  const SourceSpec& spec = spec_.sources[source];
  const Mode& mode = mode_of(spec.mode);
  if (mode.insert == nullptr || std::ranges::count(inserted_, source) > 0) {
    return true;
  }
  const Input& input = delivery.scenario->data->inputs()[source];
  const SinkType& sink = spec_.sink(spec.into_sink);
  if (!mode.insert(spec, sink, sinks_.named(spec.into_sink), input, records_for(delivery, source),
                   delivery.scenario->steps[delivery.step].batch, delivery.part != Deliver::Part::kUncommitted)) {
    return false;
  }
  if (const std::string& path = sink.spec().path; path.empty()) {
    seen.delivered.push_back({.op = Op::kRequest, .sink = spec.into_sink});
  } else {
    const std::string real = around_.paths.writable(layout_.work() + "/" + path, true);
    unsynced_.forget(real);
    seen.delivered.push_back({.op = Op::kWrite, .path = layout_.name_of(real)});
  }
  inserted_.push_back(source);
  return true;
}

void Deliveries::post(const Deliver& delivery, std::size_t source, Seen& seen) {
  const SourceSpec& spec = spec_.sources[source];
  for (Message& message : messages_of(spec, delivery.scenario->data->inputs()[source], records_for(delivery, source))) {
    webhooks_.add({&spec.url, std::move(message.value)});
  }
  seen.delivered.push_back({.op = Op::kRequest});
}

std::size_t Deliveries::size_at_cut(const Deliver& delivery, std::size_t source) const {
  const Dataset& data = *delivery.scenario->data;
  const std::vector<Record> records = records_for(delivery, source);
  const auto size_of_first = [&](std::ptrdiff_t count) {
    return render_records(spec_.sources[source], data.inputs()[source], {records.begin(), records.begin() + count})
        .size();
  };
  const std::ptrdiff_t added = std::ranges::count_if(delivery.scenario->steps[delivery.step].records,
                                                     [&](RecordId id) { return data.input_of(id) == source; });
  if (added == 0) {
    return size_of_first(std::ssize(records));
  }
  const std::ptrdiff_t whole = std::ssize(records) - (delivery.cut == Deliver::Cut::kInFirst ? added : 1);
  const std::size_t begin = size_of_first(whole);
  const std::size_t end = size_of_first(whole + 1);
  // Near the end, a number in a CSV row loses only its last digit.
  const std::size_t last_character = data.inputs()[source].text(records[whole]).ends_with("\r\n") ? 3 : 2;
  return delivery.cut == Deliver::Cut::kNearEnd && end - begin > last_character ? end - last_character
                                                                                : (begin + end) / 2;
}

void Deliveries::rotate_logs(bool by_copy) {
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    if (!mode_of(spec_.sources[source].mode).grows || !fs::exists(file_of(source, 0))) {
      continue;
    }
    const std::string log = dates_.writable(file_of(source, 0), false);
    const std::string old = dates_.writable(log + ".1", false);
    remove_tree(old);
    by_copy ? void(fs::copy_file(log, old)) : fs::rename(log, old);
    std::ignore = open_file(log, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  }
  dates_.date_own_writes();
}

std::string Deliveries::write(const std::string& path, const Deliver& delivery, std::size_t source, Seen& seen) {
  const SourceSpec& spec = spec_.sources[source];
  std::string file = dates_.writable(path, false);
  fs::create_directories(folder_of(file));
  const bool in_place =
      mode_of(spec.mode).grows && fs::is_regular_file(fs::symlink_status(file)) && ::access(file.c_str(), W_OK) == 0;
  if (!in_place) {
    remove_tree(file);
  }
  std::string bytes = render_records(spec, delivery.scenario->data->inputs()[source], records_for(delivery, source));
  if (delivery.part == Deliver::Part::kCut && mode_of(spec.mode).grows) {
    bytes.resize(size_at_cut(delivery, source));
  }
  write_at(open_file(file, O_WRONLY | O_CREAT | O_NOFOLLOW).get(), 0, bytes);
  fs::resize_file(file, bytes.size());
  unsynced_.forget(file);
  seen.delivered.push_back({.op = in_place ? Op::kWrite : Op::kCreate,
                            .path = layout_.name_of(file),
                            .files = {link_status(file).value().st_ino}});
  return file;
}

Reply Deliveries::deliver(const Deliver& delivery) {
  Reply reply;
  if (delivery.part == Deliver::Part::kFromAside) {
    take_from_aside();
    return reply;
  }
  if (delivery.part != Deliver::Part::kAccumulating) {
    inserted_.clear();
  }
  const std::vector<std::size_t> sources = sources_in(delivery);
  reply.done = std::ranges::all_of(sources, [&](std::size_t source) { return insert(delivery, source, reply.seen); });
  std::vector<std::string> files;
  const bool aside = delivery.part == Deliver::Part::kAside;
  for (const std::size_t source : reply.done ? sources : std::vector<std::size_t>{}) {
    const std::uint32_t batch = delivery.scenario->steps[delivery.step].batch;
    files.push_back(write(aside ? aside_of(source) : file_of(source, batch), delivery, source, reply.seen));
    if (mode_of(spec_.sources[source].mode).posts) {
      post(delivery, source, reply.seen);
    }
    if (!aside && mode_of(spec_.sources[source].mode).must_be_opened()) {
      reply.seen.offered.emplace_back(source, layout_.name_of(files.back()));
    }
    inserted_.clear();
  }
  dates_.date_own_writes();
  // Where no clock could be moved, a delivery is still a second newer than the one before it.
  for (const std::int64_t earliest = latest + kSecond; const std::string& file : files) {
    latest = std::max({latest + 1, earliest, nanoseconds_of(link_status(file).value().st_mtim)});
    set_mtime(file, latest);
  }
  if (aside) {
    aside_step_ = delivery.step;
    shows_aside_ = false;
  }
  return reply;
}

Environment Deliveries::variables(const Scenario& scenario, std::size_t step) const {
  const Step& delivered = delivering_step(scenario, step);
  Environment variables = {{"SAMESINK_BATCH", scenario.data->label(delivered.batch, delivered.records)},
                           {"SAMESINK_RUN_ID", delivered.run_id()}};
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    const std::string path = layout_.seen(file_of(source, delivered.batch));
    variables.emplace("SAMESINK_INPUT", path);
    if (!spec_.sources[source].name.empty()) {
      variables[variable_name(spec_.sources[source].name)] = path;
    }
  }
  return variables;
}

std::string Deliveries::standard_input(std::size_t step) const {
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    if (mode_of(spec_.sources[source].mode).on_standard_input) {
      return aside_step_ == step ? aside_of(source) : file_of(source, 0);
    }
  }
  return {};
}

std::string Deliveries::place_of(std::size_t source) const {
  const std::string file = layout_.name_of(around_.paths.resolve_own(file_of(source, 1), true));
  return mode_of(spec_.sources[source].mode).file_per_batch ? folder_of(file) : file;
}

bool Deliveries::show(std::optional<std::size_t> step) {
  if (!aside_step_ || std::exchange(shows_aside_, step == aside_step_) == (step == aside_step_)) {
    return false;
  }
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    if (accumulates(spec_.sources[source].mode)) {
      continue;
    }
    const std::string aside = aside_of(source);
    const std::string place = around_.paths.writable(file_of(source, 0), false);
    const std::optional<struct stat> folder = link_status(folder_of(place));
    // Either may be missing, if its run has moved it away.
    for (const auto& [from, to] :
         {std::pair(place, aside + "~"), std::pair(aside, place), std::pair(aside + "~", aside)}) {
      if (::rename(from.c_str(), to.c_str()) == 0) {
        workspace_.note(from);
        workspace_.note(to);
      }
    }
    if (folder) {
      set_mtime(folder_of(place), nanoseconds_of(folder->st_mtim));
    }
  }
  return true;
}

void Deliveries::take_from_aside() {
  show(aside_step_);
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    remove_tree(dates_.writable(aside_of(source), false));
  }
  dates_.date(layout_.input());
  dates_.date_own_writes();
  forget_aside();
}

}  // namespace samesink
