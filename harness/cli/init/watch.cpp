#include "harness/cli/init/watch.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "harness/cli/init/connections.h"
#include "harness/cli/init/inputs.h"
#include "harness/cli/init/scout.h"

namespace samesink {
namespace {

constexpr std::chrono::minutes kPatience{10};
constexpr std::chrono::seconds kUsualIdleTime{4};
constexpr std::size_t kMostServersWatched = 20;
constexpr std::size_t kMostResourcesAdded = 12;

/// A consumer is expected to stay up. Any other job may only be computing.
std::chrono::seconds idle_after(const Draft& draft) {
  const bool stays_up =
      draft.until_idle.count() > 0 || std::ranges::count(draft.sinks, "kafka", &Draft::Sink::type) > 0;
  return stays_up ? kUsualIdleTime : std::chrono::seconds(30);
}

/// Readers come by the link, such as `current`, and never see the other releases beside its target.
void show_through_link(const std::string& link, const std::filesystem::path& target, FilesLeft& left) {
  const std::string folder = (folder_of(link) / target).lexically_normal();
  FilesLeft shown;
  for (const auto& [name, head] : left) {
    if (name.starts_with(folder + "/")) {
      shown[link + name.substr(folder.size())] = head;
    }
  }
  const std::string releases = folder_of(folder) + "/";
  std::erase_if(left, [&](const auto& file) {
    const std::size_t inner =
        file.first.starts_with(releases) ? file.first.find('/', releases.size()) : std::string::npos;
    return file.first.starts_with(folder + "/") ||
           (inner != std::string::npos && shown.contains(link + file.first.substr(inner)));
  });
  left.merge(shown);
}

}  // namespace

Watch::Watch(Draft& draft) {
  std::vector<Address> passed_over;
  std::size_t failures = 0;
  for (bool is_whole = false; !is_whole;) {
    try {
      play(draft, passed_over);
      // A job may ask for a bucket of another name each time.
      is_whole = !failure_ || ++failures > kMostResourcesAdded ||
                 !(add_cloud_resources(run_, draft) || add_server_for_variable(run_.endings[0].output, draft));
    } catch (const NewServer& server) {
      if (draft.sinks.size() + passed_over.size() > kMostServersWatched) {
        throw UserError(fmt::format("the command connects to more than {} servers", kMostServersWatched),
                        "write its spec by hand");
      }
      if (!add_server(server.visit, draft)) {
        passed_over.push_back(server.visit.address);
      }
    } catch (const FailedCommand& setup) {
      if (++failures > kMostResourcesAdded || !add_server_for_variable(setup.attempt.endings[0].output, draft)) {
        throw;
      }
    }
  }
  draft.until_idle = run_.endings[0].kind == Ending::Kind::kIdle ? kUsualIdleTime : std::chrono::seconds(0);
  for (const Draft::Sink& sink : draft.sinks) {
    if (failure_ && !sink.guessed_from.empty()) {
      failure_ =
          UserError(failure_->what(),
                    fmt::format("${} is not set, so it was given an empty {} server: set it if that is wrong;\n{}",
                                sink.guessed_from, sink.type, failure_->hint()));
    }
  }
  if (failure_ && !passed_over.empty()) {
    failure_ =
        UserError(failure_->what(),
                  fmt::format("its connection to {} was cut: it uses TLS, or a protocol that no sink speaks;\n{}",
                              text_of(passed_over.front()), failure_->hint()));
  }
}

void Watch::play(const Draft& draft, const std::vector<Address>& passed_over) {
  Spec spec = spec_of(draft);
  spec.pipeline.timeout = kPatience;
  spec.pipeline.retries = 0;
  spec.pipeline.until_idle = idle_after(draft);
  // It comes first, so that a real sink's variables replace its own.
  spec.sinks.insert(spec.sinks.begin(), make_scout(passed_over));
  // A pipeline written for samesink finds its input by a variable, so that must name something from the start.
  if (const std::vector<std::string> files = files_of_records(Project(spec, {})); !draft.source && !files.empty()) {
    spec.pipeline.env["SAMESINK_INPUT"] = files.front();
  }
  single_.reset();
  single_ = std::make_unique<SingleMachine>(std::move(spec), kOutName);
  const auto began = std::chrono::steady_clock::now();
  failure_.reset();
  try {
    const History history = single_->clean_run();
    run_ = history.attempts.front();
    std::for_each(history.attempts.begin() + 1, history.attempts.end(), [&](const Attempt& attempt) {
      run_.events.insert(run_.events.end(), attempt.events.begin(), attempt.events.end());
    });
  } catch (const FailedCommand& failed) {
    run_ = failed.attempt;
    failure_ = UserError(failed.what(), failed.hint());
  }
  duration_ = std::chrono::ceil<std::chrono::seconds>(std::chrono::steady_clock::now() - began);
  left_ = take_files_left(*single_);
  written_.clear();
  for (const Event& event : run_.events) {
    const Effect& effect = event.effect;
    if (effect.makes_file()) {
      written_.insert(effect.target.empty() ? effect.path : effect.target + "/");
    }
  }
}

Draft::Names Watch::paths_of(Op op) const {
  Draft::Names paths;
  for (const Event& event : run_.events) {
    if (event.effect.op == op) {
      paths.insert(event.effect.path);
    }
  }
  return paths;
}

bool Watch::wrote(const std::string& name) const {
  for (std::filesystem::path path = name; path.has_relative_path(); path = path.parent_path()) {
    if (written_.contains(path.string() + "/")) {
      return true;
    }
  }
  return written_.contains(name);
}

FilesLeft take_files_left(SingleMachine& single) {
  constexpr std::size_t kBytesRead = std::size_t{64} << 10;
  const Layout& layout = single.machine.layout();
  std::ignore = single.machine.workspace().capture();
  FilesLeft left;
  for (const auto& [path, entry] : single.machine.workspace().entries()) {
    if (is_within(path, layout.work()) && S_ISREG(entry->mode)) {
      left[layout.name_of(path)] = read_at(open_file(path, O_RDONLY).get(), 0, kBytesRead);
    }
  }
  for (const auto& [path, entry] : single.machine.workspace().entries()) {
    if (is_within(path, layout.work()) && S_ISLNK(entry->mode)) {
      show_through_link(layout.name_of(path), std::filesystem::read_symlink(path), left);
    }
  }
  single.machine.restore(nullptr);
  return left;
}

}  // namespace samesink
