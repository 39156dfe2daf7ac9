#pragma once

#include <string_view>

namespace samesink {

inline constexpr std::string_view kHtmlStyle = R"css(
:root { color-scheme: light dark; --page: #fff; --ink: #1c2128; --soft: #59636e; --line: #d5dae0; --panel: #f5f7f9;
  --pass: #1a7f37; --fail: #c9222e; --doubt: #8a5c00; --fault: #fff1bf; --link: #0b5cc4; }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151b; --ink: #e4e9ef; --soft: #9aa5b1; --line: #333c47; --panel: #1a2029;
    --pass: #4cc263; --fail: #ff7f76; --doubt: #e3b341; --fault: #473a0e; --link: #74b3ff; }
}
body { max-width: 66rem; margin: 2rem auto; padding: 0 1.25rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; margin: 0; }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem; }
h3 { font-size: 1.05rem; margin: 0; }
h4 { font-size: .95rem; margin: 1.1rem 0 .3rem; }
p, ol, ul { margin: .4rem 0; }
a { color: var(--link); }
code, pre, .rows td, .timeline td { font: 13px/1.5 ui-monospace, monospace; }
pre { background: var(--panel); border-radius: 6px; margin: .4rem 0; padding: .5rem .75rem; white-space: pre-wrap; }
mark { background: var(--fault); color: inherit; border-radius: 3px; padding: .05rem .25rem; }
small, .soft, .skipped, .off, .untried, del { color: var(--soft); }
.pass { color: var(--pass); }
.fail, .error, ins { color: var(--fail); }
.inconclusive, .accepted { color: var(--doubt); }
ins { text-decoration: none; font-weight: bold; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; border: 0; }
th, td { border: 0; border-bottom: 1px solid var(--line); padding: .3rem 1.1rem .3rem 0; text-align: left;
  vertical-align: top; }
th, .tight { overflow-wrap: normal; }
.rows td { white-space: pre; }
.faults { width: 100%; }
.faults td:nth-child(3) { width: 65%; }
.faults td:last-child, .faults th:last-child { padding-right: 0; text-align: right; white-space: nowrap; }
.timeline { margin: .5rem 0 1rem; }
.timeline td { border-bottom: 0; }
.timeline td, .timeline th { border-left: 2px solid var(--line); min-width: 11rem; padding: .1rem 1rem .1rem .6rem; }
.strip { display: flex; flex-wrap: wrap; gap: 1px; margin: .3rem 0; }
.strip span { flex-basis: 0; min-width: 9px; height: 16px; background: currentColor; text-align: center;
  font: bold 11px/16px ui-monospace, monospace; }
.strip .pass { opacity: .55; }
.strip .untried { color: var(--line); }
.strip .fail b, .strip .accepted b { color: var(--page); }
.strip wbr { display: none; }
article { border: 1px solid var(--line); border-radius: 8px; margin: 1rem 0; padding: 1rem 1.25rem; }
.diagnosis, .note { border-left: 3px solid var(--line); margin: 1rem 0; padding-left: .9rem; }
.diagnosis { border-color: var(--link); }
details { margin: .4rem 0; }
summary { cursor: pointer; color: var(--soft); }
footer { color: var(--soft); margin-top: 2rem; }
)css";

}  // namespace samesink
