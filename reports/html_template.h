#pragma once

#include <string_view>

namespace samesink {

// Mustache. Jenkins strips styles and scripts, so the elements alone must carry the meaning: tables have a `border`,
// and a fault is a <mark>. Only the style sheet goes in unescaped, and what `prose` and `moment_html` have escaped.
inline constexpr std::string_view kHtmlTemplate = R"html(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{{label}} {{spec}} - samesink</title>
<style>{{{style}}}</style>
</head>
<body>
<header>
<h1><span class="{{verdict}}">{{label}}</span> {{spec}}</h1>
{{#recap}}<p>{{.}}</p>{{/recap}}
<p class="soft">{{#command}}Pipeline: <code>{{.}}</code><br>{{/command}}{{#clean_run}}Clean run: {{.}}{{/clean_run}}</p>
</header>
<main>
{{#notes}}
<div class="note"><p><b class="{{verdict}}">{{label}}:</b> {{{text}}}</p>{{#hint}}<pre>{{.}}</pre>{{/hint}}</div>
{{/notes}}
{{#has_results}}
<h2>Faults</h2>
<div class="wide"><table class="faults" border="1" cellspacing="0" cellpadding="4">
<tr><th>Verdict</th><th>Fault or scenario</th><th>Result</th><th>Time</th></tr>
{{#results}}
<tr><td class="tight {{verdict}}"><b>{{label}}</b></td><td class="tight">{{name}}</td><td>{{{text}}}
{{#links}}<br><a href="#{{anchor}}">{{summary}}</a>{{/links}}
{{#hint}}<pre>{{.}}</pre>{{/hint}}
{{#has_strip}}<div class="strip">{{#strip}}<span class="{{outcome}}" style="flex-grow:{{count}}"
title="{{title}}"><b>{{sign}}</b></span><wbr>{{/strip}}</div>{{/has_strip}}
</td><td>{{time}}</td></tr>
{{/results}}
</table></div>
{{#any_strip}}
<p><small>A strip shows each point in the run's order: <b class="pass">o</b> passed, <b class="fail">X</b> failed,
<b class="accepted">A</b> accepted, <b>?</b> untried.</small></p>
{{/any_strip}}
{{#off}}<p class="soft">Not chosen: {{.}}.</p>{{/off}}
{{#unexercised}}<p>Data: {{.}}.</p>{{/unexercised}}
{{/has_results}}
{{#parts}}
<h2>{{heading}}</h2>
{{#findings}}
<article id="{{anchor}}">
<h3>{{headline}}</h3>
{{#extent}}<p class="soft">{{.}}</p>{{/extent}}
{{#because}}<p><b class="accepted">Accepted:</b> {{.}}</p>{{/because}}
<ol>
{{#story}}
<li>{{{text}}}
{{#is_race}}
<div class="wide"><table class="timeline" border="1" cellspacing="0" cellpadding="4">
<tr><th>run A</th><th>run B</th></tr>
{{#race}}<tr><td>{{{a}}}</td><td>{{{b}}}</td></tr>
{{/race}}
</table></div>
{{/is_race}}
</li>
{{/story}}
</ol>
{{#last_words}}<pre>{{.}}</pre>{{/last_words}}
{{#differences}}
<h4>{{caption}}</h4>
{{#note}}<p>{{.}}</p>{{/note}}
{{#has_rows}}
<div class="wide"><table class="rows" border="1" cellspacing="0" cellpadding="4">
<tr>{{#header}}<th>{{.}}</th>{{/header}}</tr>
{{#rows}}
<tr>{{#cells}}<td>{{#changed}}<del>{{clean}}</del> &rarr; <ins>{{text}}</ins>{{/changed}}{{^changed}}{{text}}{{/changed}}</td>{{/cells}}</tr>
{{/rows}}
</table></div>
{{/has_rows}}
{{#left_out}}<p class="soft">{{.}}</p>{{/left_out}}
{{/differences}}
{{#has_lines}}
<h4>In the code</h4>
<div class="wide"><table class="rows" border="1" cellspacing="0" cellpadding="4">
<tr><th>Line</th><th>Code</th><th>Effect</th></tr>
{{#lines}}<tr><td>{{place}}</td><td><code>{{code}}</code></td><td>{{effect}}</td></tr>
{{/lines}}
</table></div>
{{/has_lines}}
{{#diagnosis}}
<div class="diagnosis">
<p><b>Cause: {{name}}.</b> {{{cause}}}</p>
<p><b>Fix:</b> {{{remedy}}}</p>
{{#spec_line}}<pre>{{.}}</pre>{{/spec_line}}
</div>
{{/diagnosis}}
{{#replay}}<pre>{{.}}</pre>{{/replay}}
{{#has_timeline}}
<details{{#short_timeline}} open{{/short_timeline}}><summary>Timeline</summary>
{{#scenes}}
<div class="wide"><table class="timeline" border="1" cellspacing="0" cellpadding="4">
<tr>{{#lanes}}<th>{{.}}</th>{{/lanes}}</tr>
{{#moments}}<tr>{{#cells}}<td>{{{.}}}</td>{{/cells}}</tr>
{{/moments}}
</table></div>
{{/scenes}}
</details>
{{/has_timeline}}
{{#outputs}}
<details><summary>{{title}}</summary><pre>{{text}}</pre></details>
{{/outputs}}
{{#scenario}}<details><summary>Scenario file</summary><pre>{{.}}</pre></details>{{/scenario}}
{{#has_alike}}
<h4>The same cause also shows under</h4>
<ul>
{{#alike}}<li id="{{anchor}}">{{headline}}{{#replay}}<br><code>{{.}}</code>{{/replay}}
{{#scenario}}<details><summary>Scenario file</summary><pre>{{.}}</pre></details>{{/scenario}}</li>
{{/alike}}
</ul>
{{/has_alike}}
</article>
{{/findings}}
{{/parts}}
</main>
<footer>samesink {{version}}</footer>
</body>
</html>
)html";

}  // namespace samesink
