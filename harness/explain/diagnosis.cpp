#include "harness/explain/diagnosis.h"

#include "harness/explain/clues.h"

namespace samesink {

std::optional<Diagnosis> first_diagnosis(const Clues& clues, std::initializer_list<Diagnoser> diagnosers) {
  for (const Diagnoser diagnoser : diagnosers) {
    if (std::optional<Diagnosis> diagnosis = diagnoser(clues)) {
      return diagnosis;
    }
  }
  return std::nullopt;
}

std::optional<Diagnosis> diagnose(const Evidence& evidence, const Spec& spec) {
  const Clues clues(evidence, spec);
  if (clues.faults.empty() && clues.first.symptom == Symptom::kAssertion) {
    return Diagnosis{"wrong-without-faults", "wrong without faults",
                     "A clean run breaks the assertion, so no crash, retry or order of arrival is to blame.",
                     "Correct the pipeline's logic, or the assertion if it asks too much."};
  }
  if (std::optional<Diagnosis> diagnosis = first_diagnosis(
          clues, {diagnose_exposure, diagnose_comparison, diagnose_lasting, diagnose_changing_source})) {
    return diagnosis;
  }
  if (has_lasting_fault(clues)) {
    return std::nullopt;
  }
  return first_diagnosis(clues, {diagnose_time, diagnose_tie, diagnose_stream, diagnose_interruption, diagnose_race,
                                 diagnose_order, diagnose_loss, diagnose_repetition});
}

}  // namespace samesink
