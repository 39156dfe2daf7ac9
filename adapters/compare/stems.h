#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace samesink {

/// Whether a file's name marks it as one part of many: it has a digit, or letters that are plainly random.
[[nodiscard]] bool is_part_name(std::string_view name);

/// The stem of each part that the clean run or a trial left in one folder: the words of its name, without what counts,
/// dates or randomises it. It is a glob, such as "accepted*" for "accepted-0001.csv", or "*" if there is no word.
[[nodiscard]] std::map<std::string, std::string> stems_of(const std::vector<std::string>& clean,
                                                          const std::vector<std::string>& now);

}  // namespace samesink
