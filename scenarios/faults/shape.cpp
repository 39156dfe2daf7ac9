#include "scenarios/faults/fault_type.h"

namespace samesink {

std::string why_no_request(const PipelineShape& shape) {
  if (!shape.has_server) {
    return "no sink is a server";
  }
  return shape.sends_requests ? "" : "the clean run sends no request to a sink";
}

std::string why_no_log(const PipelineShape& shape) { return shape.has_log ? "" : "needs a source in log mode"; }

std::string why_no_second_batch(const PipelineShape& shape) {
  return shape.data.batches() > 1 ? "" : "needs two batches; set source.batches";
}

std::string why_no_later_run_takes_over(const PipelineShape& shape) {
  if (!shape.all_input_accumulates) {
    return "needs every source in log, files, table or http mode, so that a later run finds what is left";
  }
  return why_no_second_batch(shape);
}

}  // namespace samesink
