#include "harness/machine/workspace/fingerprint.h"

#include <algorithm>

#include "adapters/os/files.h"
#include "harness/machine/tracer/paths.h"

namespace samesink {

namespace fs = std::filesystem;

Fingerprinter::Fingerprinter(std::string work, fs::path scratch, const std::vector<std::unique_ptr<SinkType>>& types,
                             const std::vector<std::unique_ptr<Sink>>& sinks)
    : work_(std::move(work)), scratch_(std::move(scratch)), types_(types), sinks_(sinks) {}

std::optional<Digest> Fingerprinter::recovered(const Recovery& recovery, const Image& image, bool with_row_ids) {
  const std::vector<std::string> files = recovery.files();
  Hasher bytes;
  bytes.add(static_cast<std::uint64_t>(with_row_ids));
  for (const std::string& file : files) {
    const auto found = image.find(work_ + "/" + file);
    const bool plain = found != image.end() && S_ISREG(found->second->mode) && found->second->inode == 0;
    if (!plain && (file == files.front() || (found != image.end() && found->second->exists()))) {
      return std::nullopt;
    }
    bytes.add(file).add(found == image.end() ? Digest{} : found->second->content.digest());
  }
  const auto [known, is_new] = by_bytes_.try_emplace(bytes.digest());
  if (is_new) {
    remove_tree(scratch_);
    fs::create_directories(scratch_);
    for (const std::string& file : files) {
      if (const fs::path from = fs::path(work_) / file; fs::exists(from)) {
        fs::copy_file(from, scratch_ / from.filename());
      }
    }
    known->second = recovery.digest(scratch_ / fs::path(files.front()).filename(), with_row_ids);
    remove_tree(scratch_);
  }
  return known->second;
}

bool Fingerprinter::in_sink(const std::string& path) const {
  return path.size() > work_.size() && is_within(path, work_) &&
         std::ranges::any_of(types_, [&](const auto& type) { return type->owns(path.substr(work_.size() + 1)); });
}

Digest Fingerprinter::of(const Image& image, const Sensitivities& sensitivities) {
  Hasher hasher;
  std::set<std::string> accounted;
  for (const auto& sink : sinks_) {
    const Recovery* recovery = sensitivities.database_bytes ? nullptr : sink->recovery();
    if (const auto rows = recovery != nullptr ? recovered(*recovery, image, sensitivities.row_ids) : std::nullopt) {
      const std::vector<std::string> files = recovery->files();
      const Entry& main = *image.at(work_ + "/" + files.front());
      hasher.add(files.front()).add(*rows).add(main.mode).add(static_cast<std::uint64_t>(main.content.size() == 0));
      std::ranges::for_each(files, [&](const std::string& file) { accounted.insert(work_ + "/" + file); });
    }
  }
  const auto has_time = [](const Entry& entry) { return entry.exists() && !S_ISDIR(entry.mode); };
  std::vector<std::int64_t> times;
  for (const auto& [path, entry] : image) {
    if (has_time(*entry) && !in_sink(path)) {
      times.push_back(entry->mtime);
    }
  }
  std::ranges::sort(times);
  std::map<ino_t, std::string> first_names;
  for (const auto& [path, entry] : image) {
    if (accounted.contains(path)) {
      continue;
    }
    hasher.add(path).add(entry->mode).add(entry->content.digest()).add(entry->target);
    hasher.add(entry->inode == 0 ? "" : first_names.emplace(entry->inode, path).first->second);
    hasher.add(has_time(*entry) ? std::ranges::lower_bound(times, entry->mtime) - times.begin() : 0);
  }
  return hasher.digest();
}

}  // namespace samesink
