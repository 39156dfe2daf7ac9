#include <fmt/core.h>

#include <cstdio>

#include "adapters/base/error.h"
#include "adapters/base/printable.h"
#include "adapters/os/files.h"
#include "harness/cli/commands.h"
#include "harness/cli/progress.h"
#include "harness/cli/version.h"
#include "reports/render.h"

namespace samesink {

int publish(Report report, const ReportFiles& files) {
  report.version = version();
  std::FILE* stream = report.error ? stderr : stdout;
  const std::string text = render_terminal(report, style_for(fileno(stream)));
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
  int code = exit_code_of(report.verdict);
  for (const auto& [path, render] :
       {std::pair(files.json, &render_json), std::pair(files.junit, &render_junit), std::pair(files.html, &render_html),
        std::pair(files.markdown, &render_markdown)}) {
    try {
      if (!path.empty()) {
        write_file_atomically(path, render(report));
      }
    } catch (const std::system_error& error) {
      // The other files still get the whole report.
      fmt::print(stderr, "samesink: {} was not written: {}\n", printable(path), error.code().message());
      code = exit_code_of(Verdict::kError);
    }
  }
  return code;
}

int reporting_errors(const std::function<int()>& work, const ReportFiles& files) {
  Report report;
  try {
    return work();
  } catch (const UserError& error) {
    report.error = {error.what(), error.hint()};
  } catch (const std::exception& error) {
    report.error = {error.what()};
  }
  try {
    return publish(report, files);
  } catch (const std::exception&) {
    return exit_code_of(Verdict::kError);
  }
}

int run_command(const std::filesystem::path& where, const RunOptions& options) {
  return publish(run_check(where, options), options.files);
}

int list_command(const std::filesystem::path& where) {
  const Spec spec = load_spec(where);
  for (const std::filesystem::path& file : kept_scenarios(spec)) {
    fmt::print("scenario {}\n", printable(file.lexically_proximate(spec.file.parent_path()).string()));
  }
  for (const std::string& fault : names_of(spec.faults)) {
    fmt::print("fault {}\n", fault);
  }
  return 0;
}

int merge_command(const std::vector<std::string>& shards, const ReportFiles& files) {
  std::vector<Report> reports;
  reports.reserve(shards.size());
  for (const std::string& file : shards) {
    reports.push_back(parse_json_report(read_file(file), file));
  }
  return publish(merge_shards(reports), files);
}

}  // namespace samesink
