#include "harness/machine/tracer/start_stack.h"

#include <elf.h>

namespace samesink {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);

}  // namespace

StartStack::StartStack(const Tracee& tracee, const Registers& registers) : tracee_(tracee), registers_(registers) {
  constexpr std::size_t kWordsAtOnce = 256;
  const auto word = [&](std::size_t index) -> std::uint64_t {
    if (const std::size_t known = words_.size(); index >= known) {
      const std::string more = tracee.bytes(registers.stack() + known * kWord, (index - known + kWordsAtOnce) * kWord);
      words_.resize(known + more.size() / kWord);
      more.copy(reinterpret_cast<char*>(words_.data() + known), (words_.size() - known) * kWord);
    }
    return index < words_.size() ? words_[index] : 0;
  };
  for (auxiliary_ = word(0) + 2; word(auxiliary_++) != 0;) {
  }
  std::size_t end = auxiliary_;
  while (word(end) != AT_NULL) {
    end += 2;
  }
  words_.resize(end + 2);
}

void StartStack::hide_vdso() {
  for (std::size_t index = auxiliary_; index < words_.size(); index += 2) {
    if (words_[index] == AT_SYSINFO_EHDR) {
      words_[index] = AT_IGNORE;
      std::ignore = tracee_.put(registers_.stack() + index * kWord, words_[index]);
    }
  }
}

void StartStack::insert_arguments(const std::vector<std::string>& arguments) {
  constexpr std::uint64_t kAlignment = 16;
  std::uint64_t free = registers_.stack();
  std::vector<std::uint64_t> words = words_;
  auto place = words.begin() + 2;
  for (const std::string& argument : arguments) {
    free -= argument.size() + 1;
    place = words.insert(place, free) + 1;
    if (!tracee_.put_bytes(free, argument.c_str(), argument.size() + 1)) {
      return;
    }
  }
  words[0] += arguments.size();
  free = (free - words.size() * kWord) / kAlignment * kAlignment;
  if (tracee_.put_bytes(free, words.data(), words.size() * kWord)) {
    registers_.set_stack(free);
    registers_.apply(tracee_.thread);
  }
}

}  // namespace samesink
