#include "tests/sim/world.h"

#include "tests/sim/model.h"

namespace samesink::test {

std::int64_t World::mtime(const std::string& name) const {
  if (folders.contains(name)) {
    return folders.at(name);
  }
  return has(name) ? files.at(names.at(name)).mtime : 0;
}

std::uint64_t World::create(const std::string& name) {
  const std::uint64_t number = files.size() + 1;
  names[name] = number;
  folders[folder_of(name)] = ++now;
  files[number].mtime = ++now;
  return number;
}

void World::write(std::uint64_t file, const std::string& content) {
  File& written = files.at(file);
  written.durable = written.durable.value_or(std::pair(written.content, written.mtime));
  written.content = content;
  written.mtime = ++now;
}

void World::truncate(std::uint64_t file) {
  File& cut = files.at(file);
  cut = {.mtime = ++now};
}

void World::remove(const std::string& name) {
  names.erase(name);
  folders[folder_of(name)] = ++now;
}

void World::link(const std::string& from, const std::string& to) {
  names[to] = names.at(from);
  folders[folder_of(to)] = ++now;
}

void World::rename(const std::string& from, const std::string& to) {
  const std::uint64_t file = names.at(from);
  remove(from);
  names[to] = file;
  folders[folder_of(to)] = ++now;
}

void World::cut_power() {
  for (auto& [number, file] : files) {
    if (file.durable) {
      file = {file.durable->first, file.durable->second};
    }
  }
}

std::string World::rows() const {
  // A whole journal is the old rows between two marks.
  const std::string journal = content(kJournal);
  return journal.ends_with(']') ? journal.substr(1, journal.size() - 2) : content(kDatabase);
}

}  // namespace samesink::test
