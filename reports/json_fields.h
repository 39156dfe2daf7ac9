#pragma once

#include <array>
#include <string_view>

#include "reports/report.h"

// The JSON report's keys, listed once for both directions: `field(key, member)` writes the member or reads it.
// docs/report.schema.json describes the result.

namespace samesink::report_fields {

constexpr const auto& names_of(Verdict /*unused*/) { return kVerdictNames; }
constexpr const auto& names_of(Symptom /*unused*/) { return kSymptomNames; }
constexpr const auto& names_of(PointResult::Outcome /*unused*/) { return kOutcomeNames; }
constexpr std::array<std::string_view, 3> names_of(Actor /*unused*/) { return {"harness", "run A", "run B"}; }
constexpr std::array<std::string_view, 8> names_of(Value::Kind /*unused*/) {
  return {"absent", "null", "boolean", "exact", "float", "text", "bytes", "json"};
}

void describe(Note& note, auto& field) {
  field("text", note.text);
  field("hint", note.hint);
}

void describe(PointResult& point, auto& field) {
  field("step", point.step);
  field("where", point.where);
  field("outcome", point.outcome);
  field("count", point.count);
}

void describe(FaultResult& result, auto& field) {
  field("name", result.name);
  field("verdict", result.verdict);
  field("reason", result.reason.text);
  field("hint", result.reason.hint);
  field("trials", result.trials);
  field("points", result.points);
  field("states", result.states);
  field("failed", result.failed);
  field("untried", result.untried);
  field("core_untried", result.core_untried);
  field("exhaustive", result.exhaustive);
  field("coverage", result.coverage);
  field("seconds", result.seconds);
  field("strip", result.strip);
}

void describe(StoryLine& line, auto& field) {
  field("actor", line.actor);
  field("text", line.text);
  field("is_fault", line.is_fault);
}

void describe(TimelineEvent& event, auto& field) {
  field("order", event.order);
  field("label", event.label);
  field("fault", event.fault);
}

void describe(AttemptRecord& attempt, auto& field) {
  field("step", attempt.step);
  field("name", attempt.name);
  field("ending", attempt.ending);
  field("events", attempt.events);
  field("events_omitted", attempt.events_omitted);
  field("output", attempt.output);
}

void describe(Diagnosis& diagnosis, auto& field) {
  field("pattern", diagnosis.pattern);
  field("name", diagnosis.name);
  field("cause", diagnosis.cause);
  field("remedy", diagnosis.remedy);
  field("spec_line", diagnosis.spec_line);
}

void describe(RowDifference& row, auto& field) {
  field("cells", row.cells);
  field("clean_cells", row.clean_cells);
  field("clean_count", row.clean_count);
  field("count", row.count);
}

void describe(Difference& difference, auto& field) {
  field("symptom", difference.symptom);
  field("sink", difference.sink);
  field("table", difference.table);
  field("count", difference.count);
  field("columns", difference.columns);
  field("rows", difference.rows);
  field("note", difference.note);
  field("confined_to", difference.confined_to);
  field("only_generated", difference.only_generated);
  field("float_drift", difference.float_drift);
}

void describe(CodeLine& line, auto& field) {
  field("effect", line.effect);
  field("file", line.file);
  field("line", line.line);
  field("code", line.code);
}

void describe(Finding& finding, auto& field) {
  field("id", finding.id);
  field("faults", finding.faults);
  field("symptoms", finding.symptoms);
  field("table", finding.table);
  field("summary", finding.summary);
  field("records", finding.records);
  field("original_records", finding.original_records);
  field("found_by", finding.found_by);
  field("points", finding.points);
  field("confirmations", finding.confirmations);
  field("reproduced", finding.reproduced);
  field("rank", finding.rank);
  field("scenario", finding.scenario);
  field("scenario_text", finding.scenario_text);
  field("story", finding.story);
  field("differences", finding.differences);
  field("diagnosis", finding.diagnosis);
  field("attempts", finding.attempts);
  field("lines", finding.lines);
  field("accepted_because", finding.accepted_because);
}

void describe(TableCount& count, auto& field) {
  field("table", count.table);
  field("rows", count.rows);
}

void describe(Shard& shard, auto& field) {
  field("index", shard.index);
  field("count", shard.count);
  field("plan", shard.plan);
  field("project", shard.project);
  field("require_exhaustive", shard.require_exhaustive);
}

void describe(AcceptUse& use, auto& field) {
  field("entry", use.entry);
  field("matched", use.matched);
}

void describe(ReductionResult& reduction, auto& field) {
  field("name", reduction.name);
  field("points", reduction.points);
  field("runs", reduction.runs);
  field("waits", reduction.waits);
  field("starts", reduction.starts);
  field("off", reduction.off);
}

/// All but `faults`, which are keyed by name.
void describe(Report& report, auto& field) {
  field("verdict", report.verdict);
  field("version", report.version);
  field("spec", report.spec);
  field("command", report.command);
  field("seed", report.seed);
  field("runs", report.runs);
  field("seconds", report.seconds);
  field("interrupted", report.interrupted);
  field("shard", report.shard);
  field("error", report.error);
  field("records", report.records);
  field("batches", report.batches);
  field("clean_run", report.clean_run);
  field("scenarios", report.scenarios);
  field("would_apply", report.would_apply);
  field("unexercised", report.unexercised);
  field("findings", report.findings);
  field("accepted", report.accepted);
  field("accepts", report.accepts);
  field("reductions", report.reductions);
  field("audits", report.audits);
  field("doubts", report.doubts);
  field("warnings", report.warnings);
}

}  // namespace samesink::report_fields
