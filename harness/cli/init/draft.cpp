#include "harness/cli/init/draft.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "scenarios/inline_records.h"

namespace samesink {
namespace {

constexpr std::size_t kEnoughRecords = 200;

std::string list_of(std::vector<std::string> items) {
  std::ranges::transform(items, items.begin(), quote_loosely);
  return "[" + join(items, ", ") + "]";
}

std::string line(const std::string& servers, const std::string& comment = {}) {
  return comment.empty() ? servers + "\n" : fmt::format("{:<36}  # {}\n", servers, comment);
}

std::string text_of(const Draft::Source& source) {
  std::string text = "\n[source]\n" + line("file = " + quote_loosely(source.file), plural(source.records, "record"));
  if (source.mode == "files") {
    text +=
        line("mode = \"files\"", "the folder gains a file for each batch") + line("dir = " + quote_loosely(source.dir));
  } else {
    text += line(fmt::format("mode = \"{}\"", source.mode),
                 source.mode == "log" ? "the file grows; \"batch\" replaces it for each run"
                                      : "the file is replaced for each run; \"log\" makes it grow");
  }
  text += source.key.empty() ? line("# key = [\"id\"]", "which records describe the same thing")
                             : line("key = " + list_of(source.key), "a guess: which records describe the same thing");
  text += source.order_by.empty()
              ? line("# order_by = \"updated_at\"", "which of those is newer")
              : line("order_by = " + quote_loosely(source.order_by), "a guess: which of those is newer");
  text += line(
      fmt::format("batches = {}", source.batches),
      source.batches > 1 ? "or batch_by = \"COLUMN\"" : "more gave another result; batch_by = \"COLUMN\" may suit");
  text += source.records > kEnoughRecords
              ? line(fmt::format("limit = {}", kEnoughRecords), "a few records show most flaws, and quickly")
              : "";
  for (const std::string& other : source.also_read) {
    text +=
        fmt::format("# It also reads {}. To disturb both, use a [sources.NAME] table for each.\n", printable(other));
  }
  return text;
}

std::string text_of(const Draft::Sink& sink) {
  std::string text = fmt::format("\n[sinks.{}]\ntype = \"{}\"\n", sink.name, sink.type);
  text += sink.path.empty() ? "" : line("path = " + quote_loosely(sink.path), "starts empty in every trial");
  text += sink.exclude.empty() ? "" : line("exclude = " + list_of(sink.exclude), "a guess: bookkeeping, not results");
  text += sink.ignore.empty() ? "" : line("ignore = " + list_of(sink.ignore), "these differ between two clean runs");
  return text;
}

}  // namespace

std::string text_of(const Draft& draft) {
  std::string text =
      "# From `samesink init`. Read the guesses, then check the pipeline with `samesink run`.\n\n[pipeline]\n";
  text += line("run = " + (draft.is_shell_line ? quote_loosely(draft.command.text) : list_of(draft.command.argv)));
  text += line(draft.folders.empty() ? "# setup = \"...\""
                                     : "setup = " + quote_loosely("mkdir -p -- " + join(draft.folders, " ")),
               "once, before the first run: create tables here");
  text += draft.source
              ? text_of(*draft.source)
              : "\n# It read no file of records. With a [source], duplicates and late records are tried too.\n";
  std::ranges::for_each(draft.sinks, [&](const Draft::Sink& sink) { text += text_of(sink); });
  if (!draft.checkpoints.empty()) {
    text += "\n[workspace]\n" +
            line("fresh = " + list_of(draft.checkpoints), "its checkpoints: not copied, and not compared");
  }
  return text;
}

}  // namespace samesink
