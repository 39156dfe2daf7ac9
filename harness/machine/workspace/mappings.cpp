#include "harness/machine/workspace/mappings.h"

#include "adapters/os/files.h"
#include "harness/machine/tracer/links.h"

namespace samesink {
namespace {

constexpr off_t kLargestCompared = off_t{1} << 20U;

std::optional<Digest> mapped_content(const std::string& path) {
  const std::optional<struct stat> status = link_status(path);
  if (status && status->st_size > kLargestCompared) {
    return std::nullopt;
  }
  return digest_of(try_read_file(path).value_or(""));
}

}  // namespace

void Mappings::add(const std::string& path, bool is_database_index) {
  files_.try_emplace(path, File{is_database_index, is_database_index ? std::nullopt : mapped_content(path)});
}

void Mappings::note(const Call& done) {
  const auto file = files_.find(done.real);
  if (file == files_.end()) {
    return;
  }
  if (!done.real_target.empty()) {
    files_[done.real_target] = file->second;
  }
  if (done.effect.op == Op::kRemove || (done.effect.op == Op::kRename && done.real != done.real_target)) {
    files_.erase(file);
  }
}

bool Mappings::look() {
  bool changed = false;
  for (auto& [path, file] : files_) {
    if (file.is_database_index) {
      continue;
    }
    if (const std::optional<Digest> now = mapped_content(path); !now || now != file.content) {
      file.content = now;
      workspace_.note(path);
      dates_.date(path);
      changed = true;
    }
  }
  return changed;
}

void Mappings::note_all() {
  for (const auto& [path, file] : files_) {
    workspace_.note(path);
  }
}

void Mappings::forget() {
  look();
  note_all();
  files_.clear();
}

}  // namespace samesink
