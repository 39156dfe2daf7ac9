#include "harness/cli/init/draft.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"

namespace samesink {
namespace {

constexpr std::size_t kEnoughRecords = 200;

std::string list_of(const auto& names) {
  std::vector<std::string> items(names.size());
  std::ranges::transform(names, items.begin(), quote_loosely);
  return "[" + join(items, ", ") + "]";
}

std::string line(const std::string& setting, const std::string& comment = {}) {
  return comment.empty() ? setting + "\n" : fmt::format("{:<36}  # {}\n", setting, comment);
}

// Each of these three gives no line for an empty value.

std::string text_line(const std::string& key, const std::string& value, const std::string& comment = {}) {
  return value.empty() ? "" : line(key + " = " + quote_loosely(value), comment);
}

std::string list_line(const std::string& key, const Draft::Names& names, const std::string& comment = {}) {
  return names.empty() ? "" : line(key + " = " + list_of(names), comment);
}

std::string ones_line(const std::string& key, const Draft::Names& names, const std::string& comment) {
  std::vector<std::string> items(names.size());
  std::ranges::transform(names, items.begin(), [](const std::string& name) { return quote_loosely(name) + " = 1"; });
  return names.empty() ? "" : line(key + " = { " + join(items, ", ") + " }", comment);
}

std::string text_of(const Draft::Source& source) {
  const std::map<std::string, std::string> modes = {
      {"batch", "the file is replaced for each run; \"log\" makes it grow"},
      {"log", "the file grows; \"batch\" replaces it for each run"},
      {"files", "the folder gains a file for each batch"},
      {"stdin", "the records come on standard input"},
      {"table", "samesink adds the records there"}};
  std::string text = "\n[source]\n" + text_line("file", source.file, plural(source.records, "record")) +
                     text_line("mode", source.mode, modes.at(source.mode)) + text_line("dir", source.dir) +
                     text_line("into", source.into);
  text += source.key.empty() ? line("# key = [\"id\"]", "which records describe the same thing")
                             : line("key = " + list_of(source.key), "a guess: which records describe the same thing");
  text += source.order_by.empty() ? line("# order_by = \"updated_at\"", "which of those is newer")
                                  : text_line("order_by", source.order_by, "a guess: which of those is newer");
  text += source.batch_by.empty()
              ? line(fmt::format("batches = {}", source.batches),
                     source.batches > 1 ? "or batch_by = \"COLUMN\""
                                        : "more gave another result; batch_by = \"COLUMN\" may suit")
              : text_line("batch_by", source.batch_by, "one run for each value, which is in $SAMESINK_BATCH");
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
  return fmt::format("\n[sinks.{}]\n", sink.name) +
         text_line("type", sink.type, sink.guessed_from.empty() ? "" : "a guess, from the name $" + sink.guessed_from) +
         text_line("path", sink.path, sink.keep ? "" : "starts empty in every trial") +
         text_line("catalog", sink.catalog) +
         (sink.keep ? line("keep = true", "each trial starts from a copy of what is there now") : "") +
         text_line("env", sink.env, "set to a private server's address") +
         text_line("address", sink.address, "connections to it reach a private server") +
         text_line("database", sink.database) + text_line("user", sink.user) +
         text_line(
             "password", sink.password,
             sink.password.starts_with("${") ? "" : "the job's own: give it a dummy one before you share this file") +
         (sink.type == "http" ? line("# idempotency_header = \"Idempotency-Key\"", "if the real server drops repeats")
                              : "") +
         list_line("buckets", sink.buckets) + list_line("queues", sink.queues) +
         ones_line("streams", sink.streams, "shards") + ones_line("topics", sink.topics, "partitions") +
         (sink.compare ? list_line("exclude", sink.exclude, "a guess: not results")
                       : line("compare = false", "a guess: no results")) +
         list_line("ignore", sink.ignore, "these differ between two clean runs");
}

}  // namespace

Draft::Sink& Draft::add_sink(std::string name, const std::string& type) {
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  while (name.empty() || std::ranges::count(sinks, name, &Sink::name) > 0) {
    name += (name.empty() ? "" : "_") + type;
  }
  return sinks.emplace_back(Sink{name, type});
}

Draft::Sink& Draft::sink_named(const std::string& name) { return *std::ranges::find(sinks, name, &Sink::name); }

Draft::Sink* Draft::sink_of_type(const std::string& type) {
  const auto found = std::ranges::find(sinks, type, &Sink::type);
  return found == sinks.end() ? nullptr : &*found;
}

std::string text_of(const Draft& draft) {
  std::string text =
      "# From `samesink init`. Read the guesses, then check the pipeline with `samesink run`.\n\n[pipeline]\n";
  text += line("run = " + (draft.is_shell_line ? quote_loosely(draft.command.text) : list_of(draft.command.argv)));
  text += line(draft.setup.empty() ? "# setup = \"...\"" : "setup = " + quote_loosely(join(draft.setup, " && ")),
               "once, before the first run: create tables here");
  text += draft.timeout.count() > 0 ? line(fmt::format("timeout = \"{}s\"", draft.timeout.count())) : "";
  text += draft.until_idle.count() > 0 ? line(fmt::format("until_idle = \"{}s\"", draft.until_idle.count()),
                                              "it did not exit; add service = true to keep it up across batches")
                                       : "";
  text += draft.source
              ? text_of(*draft.source)
              : "\n# It read no file of records. With a [source], duplicates and late records are tried too.\n";
  std::ranges::for_each(draft.sinks, [&](const Draft::Sink& sink) { text += text_of(sink); });
  if (!draft.not_compared.empty()) {
    text += "\n# Written and not compared: " +
            printable(join({draft.not_compared.begin(), draft.not_compared.end()}, ", ")) + "\n";
  }
  return text + (draft.fresh.empty()
                     ? ""
                     : "\n[workspace]\n" + list_line("fresh", draft.fresh, "left by real runs, so not copied"));
}

Spec spec_of(Draft draft) {
  if (draft.sinks.empty()) {
    draft.add_sink("none", "files").path = std::string(kOutName) + "-none";
  }
  return read_spec(TomlTable::parse(text_of(draft), kSpecName), kSpecName);
}

std::string glob_sparing(const Draft::Names& spared, const std::string& name, const std::vector<std::string>& globs) {
  const auto fit = std::ranges::find_if(globs, [&](const std::string& glob) {
    return std::ranges::none_of(spared, [&](const std::string& other) { return glob_matches(glob, other); });
  });
  return fit != globs.end() ? *fit : glob_escape(name);
}

}  // namespace samesink
