#include "harness/machine/workspace/image.h"

#include <algorithm>
#include <ranges>

namespace samesink {

Image Image::with(Entries changes) const {
  Image image = *this;
  if (changes.empty()) {
    return image;
  }
  for (; !image.layers_.empty() && image.layers_.back()->size() <= 2 * changes.size(); image.layers_.pop_back()) {
    changes.insert(image.layers_.back()->begin(), image.layers_.back()->end());
  }
  if (image.layers_.empty()) {
    std::erase_if(changes, [](const auto& change) { return !change.second; });
  }
  image.layers_.push_back(std::make_shared<const Entries>(std::move(changes)));
  return image;
}

EntryPtr Image::at(const std::string& path) const {
  for (const auto& layer : std::views::reverse(layers_)) {
    if (const auto found = layer->find(path); found != layer->end()) {
      return found->second;
    }
  }
  return nullptr;
}

std::set<std::string> Image::differences_from(const Image& other) const {
  const auto shared = std::ranges::mismatch(layers_, other.layers_).in1 - layers_.begin();
  std::set<std::string> paths;
  for (const Image* side : {this, &other}) {
    for (auto layer = side->layers_.begin() + shared; layer != side->layers_.end(); ++layer) {
      for (const auto& [path, entry] : **layer) {
        if (at(path) != other.at(path)) {
          paths.insert(path);
        }
      }
    }
  }
  return paths;
}

}  // namespace samesink
