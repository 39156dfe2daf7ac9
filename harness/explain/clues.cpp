#include "harness/explain/clues.h"

#include <algorithm>
#include <map>
#include <set>

#include "adapters/base/number.h"
#include "adapters/base/text.h"

namespace samesink {
namespace {

constexpr std::size_t kMostDeliveries = 200;

}  // namespace

std::optional<double> number_in(const Value& value) { return parse_number<double>(trim(value.text)); }

Clues::Clues(const Evidence& seen, const Spec& own_spec)
    : evidence(seen),
      spec(own_spec),
      first(seen.differences.front()),
      table(table_of(first)),
      faults(faults_of(seen.scenario)) {
  for (const RowDifference& row : first.rows) {
    for (std::size_t column = 0; column < row.clean_cells.size(); ++column) {
      if (row.clean_cells[column] != row.cells[column]) {
        changed.push_back({first.columns[column], row.clean_cells[column], row.cells[column]});
      }
    }
  }
  for (const Attempt& attempt : seen.attempts) {
    retry = struck != nullptr && struck + 1 == &attempt && attempt.is_retry ? &attempt : retry;
    if (attempt.move.kind == Move::Kind::kInject) {
      struck = &attempt;
      retry = nullptr;
    }
  }
  for (const Step& step : seen.scenario.steps) {
    for (const RecordId id : step.records) {
      has_every_delivery = deliveries.size() < kMostDeliveries;
      if (has_every_delivery) {
        deliveries.emplace_back(id, samesink::fields_of(spec, *seen.scenario.data, id));
      }
    }
  }
}

bool Clues::has(std::initializer_list<Fault> any) const {
  return std::ranges::find_first_of(faults, any) != faults.end();
}

bool Clues::has_only(std::initializer_list<Fault> these) const {
  return !faults.empty() &&
         std::ranges::all_of(faults, [&](Fault fault) { return std::ranges::count(these, fault) > 0; });
}

bool Clues::interrupted() const {
  return has_only(
      {Fault::kKill, Fault::kTerminate, Fault::kPowerLoss, Fault::kOutage, Fault::kLostAck, Fault::kHttpError});
}

bool Clues::is_compared(const Effect& effect) const {
  return !effect.sink.empty() && spec.sink(effect.sink).spec().compare;
}

bool Clues::sink_is(const std::string& sink, bool SinkType::Traits::* trait) const {
  return !sink.empty() && spec.sink(sink).traits().*trait;
}

bool Clues::in_database(const Effect& effect) const {
  return !effect.sink.empty() && (effect.op == Op::kRequest || spec.sink(effect.sink).traits().sql);
}

bool Clues::lasts(const Effect& effect) const {
  return in_database(effect) ? effect.commits && !effect.reads_only : !effect.is_look() && effect.op != Op::kSync;
}

std::vector<Effect> Clues::lasting_in(const Attempt* attempt) const {
  return done_in(attempt, [this](const Effect& effect) { return lasts(effect); });
}

std::vector<TableCount> Clues::intact_tables() const {
  std::vector<TableCount> intact = evidence.clean_tables;
  std::erase_if(intact, [&](const TableCount& one) {
    return one.rows == 0 || std::ranges::count(evidence.differences, one.table, table_of) > 0;
  });
  return intact;
}

const Fields& Clues::fields_of(RecordId id) const {
  return std::ranges::find(deliveries, id, &std::pair<RecordId, Fields>::first)->second;
}

std::optional<RecordId> Clues::record_behind(const Row& row) const {
  std::map<std::ptrdiff_t, std::set<RecordId>> by_likeness;
  for (const auto& [id, fields] : deliveries) {
    const auto is_in_row = [&](const auto& field) {
      return !field.second.text.empty() && std::ranges::any_of(row, [&](const Value& cell) {
        const std::optional<double> number = number_in(cell);
        return cell.text == field.second.text || (number && number == number_in(field.second)) ||
               (cell.kind == Value::Kind::kJson && cell.text.find(field.second.text) != std::string::npos);
      });
    };
    by_likeness[std::ranges::count_if(fields, is_in_row)].insert(id);
  }
  const auto best = by_likeness.rbegin();
  return best != by_likeness.rend() && best->first > 0 && best->second.size() == 1
             ? std::optional(*best->second.begin())
             : std::nullopt;
}

std::vector<Effect> done_in(const Attempt* attempt, const EffectTest& test) {
  std::vector<Effect> effects;
  if (attempt == nullptr) {
    return effects;
  }
  for (const Event& event : attempt->events) {
    if (event.fate == Event::Fate::kDone && !event.effect.is_bookkeeping() && test(event.effect)) {
      effects.push_back(event.effect);
    }
  }
  return effects;
}

bool clean_run_does(const Clues& clues, const EffectTest& test) {
  return std::ranges::any_of(clues.evidence.clean_attempts,
                             [&](const Attempt& attempt) { return !done_in(&attempt, test).empty(); });
}

EffectTest does(Op op, const std::string& path) {
  return [op, path](const Effect& effect) { return effect.op == op && effect.path == path; };
}

}  // namespace samesink
