#include "tests/sim/model.h"

#include <array>

namespace samesink::test {
namespace {

using Verb = Statement::Verb;

rc::Gen<Statement> statement_of(rc::Gen<Verb> verb) {
  const auto file = rc::gen::element<std::string>(kOutput, kOutput, kState, kState, kAlias, "spare");
  const auto dated = rc::gen::element<std::string>(kOutput, kState, kInput, "dir", ".", "spare", kDatabase);
  return rc::gen::mapcat(std::move(verb), [=](Verb chosen) {
    const bool compares = chosen == Verb::kIfNewer;
    const auto made = rc::gen::construct<Statement>(
        rc::gen::just(chosen), compares ? dated : file, compares || chosen == Verb::kIfStampIsNewer ? dated : file,
        rc::gen::arbitrary<bool>(), rc::gen::element(false, false, false, true));
    // The one order of times that no key holds; see docs/limits.md.
    return rc::gen::suchThat(made, [](const Statement& one) {
      return std::min(one.file, one.other) != "." || std::max(one.file, one.other) != kDatabase;
    });
  });
}

}  // namespace

rc::Gen<Model> any_model() {
  constexpr int kFewestStatements = 1;
  constexpr int kMostStatements = 6;
  const auto stores = rc::gen::element(Verb::kAppend, Verb::kOverwrite, Verb::kPublish, Verb::kInsert, Verb::kSend);
  const auto any = rc::gen::map(rc::gen::inRange(0, static_cast<int>(Verb::kDropIfSkewed)),
                                [](int verb) { return static_cast<Verb>(verb); });
  const auto body = rc::gen::mapcat(rc::gen::inRange(kFewestStatements, kMostStatements + 1), [=](int count) {
    return rc::gen::container<std::vector<Statement>>(
        count, statement_of(rc::gen::oneOf(stores, any, any, rc::gen::just(Verb::kIfNewer))));
  });
  // Each ends by storing into a sink, so that few change nothing.
  const auto assemble = [](std::vector<Statement> statements, Statement last, std::size_t place, bool is_log,
                           int skew) {
    last.file = kOutput;
    statements.insert(statements.end() - static_cast<std::ptrdiff_t>(std::min(place, statements.size())),
                      std::move(last));
    if (skew == 1 || skew == 2) {
      statements.insert(statements.begin(), {skew == 1 ? Verb::kDropIfSkewed : Verb::kDropIfWarm});
    }
    statements.insert(statements.begin(), {Verb::kReadInput});
    return Model{std::move(statements), is_log};
  };
  constexpr int kOneSkewedIn = 30;
  return rc::gen::resize(rc::kNominalSize,
                         rc::gen::apply(assemble, body, statement_of(stores), rc::gen::inRange<std::size_t>(0, 3),
                                        rc::gen::arbitrary<bool>(), rc::gen::inRange(0, kOneSkewedIn)));
}

std::ostream& operator<<(std::ostream& out, const Model& model) {
  constexpr std::array kNames = {"read-input",
                                 "add",
                                 "drop",
                                 "cursor",
                                 "append",
                                 "overwrite",
                                 "publish",
                                 "remove",
                                 "link",
                                 "move",
                                 "if-missing",
                                 "if-newer",
                                 "if-first-attempt",
                                 "if-unmarked",
                                 "if-no-journal",
                                 "stamp",
                                 "if-stamp-is-newer",
                                 "exit",
                                 "flock",
                                 "lock-file",
                                 "insert",
                                 "drop-stored",
                                 "drop-up-to-last-row",
                                 "copy-database",
                                 "send",
                                 "drop-sent",
                                 "drop-if-skewed",
                                 "drop-if-warm"};
  out << (model.is_log ? "log:" : "batch:");
  for (const Statement& one : model.statements) {
    out << ' ' << kNames.at(static_cast<std::size_t>(one.verb)) << '(' << one.file << ',' << one.other
        << (one.flag ? ",flag" : "") << (one.ignores_errors ? ",ignores errors" : "") << ')';
  }
  return out;
}

}  // namespace samesink::test
