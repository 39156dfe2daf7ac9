#include "harness/machine/backup.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "harness/machine/tracer/links.h"

namespace samesink {
namespace {

std::set<std::string> names_in(const std::string& folder) {
  std::set<std::string> names;
  std::error_code missing;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder, missing)) {
    names.insert(entry.path().filename());
  }
  return names;
}

bool holds_the_same(const std::string& first, const std::string& second, std::filesystem::file_type type) {
  return type == std::filesystem::file_type::symlink ? read_link(first) == read_link(second)
                                                     : try_read_file(first) == try_read_file(second);
}

}  // namespace

bool Backup::is_left_alone(const std::string& path) const {
  const std::string name = layout_.name_of(path);
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    const std::string place = deliveries_.place_of(source);
    if (place == "." ? name.starts_with("batch-") : is_within(name, place) || name == place + ".1") {
      return true;
    }
  }
  return is_runtime_cache(path) || std::ranges::count(layout_.shared, name) > 0 ||
         std::ranges::any_of(spec_.sinks, [&](const auto& sink) { return sink->owns(name); });
}

void Backup::mirror(const std::string& from, const std::string& to, const std::string& live) {
  using std::filesystem::file_type;
  std::set<std::string> names = names_in(from);
  names.merge(names_in(to));
  for (const std::string& name : names) {
    const std::string source = fmt::format("{}/{}", from, name);
    const std::string target = fmt::format("{}/{}", to, name);
    const file_type wanted = std::filesystem::symlink_status(source).type();
    const file_type found = std::filesystem::symlink_status(target).type();
    const bool is_plain = wanted == file_type::regular || wanted == file_type::symlink;
    if (is_left_alone(fmt::format("{}/{}", live, name)) ||
        (is_plain && wanted == found && holds_the_same(source, target, wanted))) {
      continue;
    }
    if (found == file_type::directory && wanted != found) {
      // A folder that holds a sink stays.
      mirror(source, target, fmt::format("{}/{}", live, name));
    }
    if (std::error_code not_empty; found != file_type::not_found && (is_plain || wanted != found)) {
      std::filesystem::remove(dates_.writable(target, false), not_empty);
    }
    if (wanted == file_type::directory) {
      std::filesystem::create_directory(dates_.writable(target, false));
      mirror(source, target, fmt::format("{}/{}", live, name));
    } else if (is_plain && !link_status(target)) {
      std::filesystem::copy(source, dates_.writable(target, false), std::filesystem::copy_options::copy_symlinks);
      dates_.date_own_writes();
      set_mtime(target, nanoseconds_of(link_status(source).value().st_mtim));
    }
  }
}

void Backup::take() {
  for (const auto& [folder, copy] :
       {std::pair(layout_.work(), "/backup-work"), std::pair(layout_.home(), "/backup-home")}) {
    std::filesystem::create_directory(dates_.writable(layout_.input() + copy, false));
    mirror(folder, layout_.input() + copy, folder);
  }
  dates_.date_own_writes();
}

void Backup::put_back() {
  mirror(layout_.input() + "/backup-work", layout_.work(), layout_.work());
  mirror(layout_.input() + "/backup-home", layout_.home(), layout_.home());
  dates_.date_own_writes();
}

}  // namespace samesink
