#include "scenarios/effect.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace samesink {

std::string label_of(const Effect& effect) {
  constexpr std::array<std::string_view, 15> kVerbs = {"create", "write",  "truncate", "link",  "rename",
                                                       "remove", "sync",   "touch",    "chmod", "send",
                                                       "lock",   "unlock", "read",     "stat",  "list"};
  std::string label =
      fmt::format("{}{} {}{}{}", effect.continues ? "f" : "", kVerbs.at(static_cast<std::size_t>(effect.op)),
                  effect.path, effect.target.empty() ? "" : " -> ", effect.target);
  std::ranges::replace(label, '\n', '?');
  return label;
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash);
}

std::vector<std::string> folders_dated_by(const Effect& effect) {
  std::vector<std::string> paths;
  if (effect.changes_names() && (effect.op != Op::kLink || effect.target.empty())) {
    paths.push_back(folder_of(effect.path));
  }
  if (!effect.target.empty()) {
    paths.push_back(folder_of(effect.target));
  }
  return paths;
}

std::vector<std::string> paths_dated_by(const Effect& effect) {
  std::vector<std::string> paths = folders_dated_by(effect);
  if (effect.op == Op::kCreate || effect.op == Op::kWrite || effect.op == Op::kTruncate || effect.op == Op::kTouch) {
    paths.push_back(effect.path);
  }
  return paths;
}

}  // namespace samesink
