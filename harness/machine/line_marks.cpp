#include "harness/machine/line_marks.h"

#include "adapters/os/files.h"

asm(".pushsection .rodata\n"
    "samesink_line_marks: .incbin \"" SAMESINK_LINE_MARKS
    "\"\n"
    ".byte 0\n"
    ".popsection");

namespace samesink {

[[gnu::visibility("hidden")]] extern const char kLineMarksScript[] asm("samesink_line_marks");

void add_line_marks(const Layout& layout, Environment& environment) {
  const std::string folder = layout.root + "-lines";
  write_file_atomically(folder + "/sitecustomize.py", static_cast<const char*>(kLineMarksScript));
  std::string& path = environment["PYTHONPATH"];
  path = path.empty() ? folder : folder + ":" + path;
  environment["SAMESINK_WORKSPACE"] = layout.seen(layout.work());
}

}  // namespace samesink
