#include <gmock/gmock.h>

#include "scenarios/action.h"
#include "tests/adapters/served_sink.h"

namespace samesink::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Http : public ::testing::Test {
 protected:
  /// The response's body and status.
  std::string curl(const std::string& path, const std::string& options = "") {
    return api.run("curl -s -w ' %{http_code}' " + options + " \"$API\"'" + path + "' || true");
  }

  ServedSink api{"api", R"(
type = "http"
env = "API"
idempotency_header = "Idempotency-Key"
replies = [{ method = "POST", path = "/bad/*", status = 422, body = "no" },
           { method = "GET", path = "/token", body = '{"token": "t"}' },
           { method = "DELETE", status = 204 }])"};
};

TEST_F(Http, EveryKindOfBodyBecomesRows) {
  api.folder.write("lines", "{\"n\": 1}\r\n\n{\"n\": 2}\n");
  api.run("gzip -k lines");
  curl("/array", R"(-d '[{"n": 1}, {"n": 1}]')");
  curl("/zipped",
       "-H 'Content-Encoding: gzip' -H 'Transfer-Encoding: chunked' -H 'Expect: 100-continue' --data-binary @lines.gz");
  curl("/form", "-X PATCH -d 'b=2&a=1=1&b=3'");
  curl("/a%20b?id=7", "-X POST");
  curl("/text", "-H 'Content-Type: text/plain' -d 'a=1'");

  EXPECT_THAT(api.rows(), ElementsAre("/a b: body= ?id=7", "/array: n=1", "/array: n=1", "/form: a=1=1 b=2&3",
                                      "/text: body=a=1", "/zipped: n=1", "/zipped: n=2"));
}

TEST_F(Http, LargeFormsAndUploadsAreTakenWhole) {
  api.folder.write("big", "a=" + std::string(100000, 'x'));
  EXPECT_EQ(curl("/form", "-d @big"), "{} 200");
  curl("/upload", "-X PUT -F file=@big");
  const Digest first = api->capture(false)->digest;
  curl("/upload", "-X PUT -F file=@big");

  EXPECT_EQ(api->capture(false)->digest, first);
  EXPECT_EQ(api->snapshot().tables.at("/form").row(0).at(0).text.size(), 100000);
}

TEST_F(Http, PutSetsDeleteRemovesAndAKeyIsAppliedOnce) {
  curl("/a", "-X PUT -d 1");
  curl("/a", "-X PUT -d 2");
  curl("/b", "-X PUT -d 1");
  EXPECT_EQ(curl("/b", "-X DELETE"), "204");
  curl("/c", "-H 'idempotency-key: k' -d 1");
  const auto state = api->capture(false);
  EXPECT_EQ(curl("/c", "-H 'Idempotency-Key: k' -d ' 1'"), "{} 200");
  EXPECT_EQ(api->capture(false)->digest, state->digest);

  curl("/c", "-H 'Idempotency-Key: l' -d '[]'");
  EXPECT_NE(api->capture(false)->digest, state->digest);
  api->restore(*state);
  curl("/c", "-H 'Idempotency-Key: k' -d 2");
  curl("/c", "-H 'Idempotency-Key: l' -d 3");
  EXPECT_THAT(api.rows(), ElementsAre("/a: value=2", "/c: value=1", "/c: value=3"));
}

TEST_F(Http, AKeyThatReturnsWithAnotherRequestGets422AndAWarning) {
  curl("/c", "-H 'Idempotency-Key: k' -d 1");
  EXPECT_THAT(api->snapshot().warnings, IsEmpty());

  EXPECT_THAT(curl("/c", "-H 'Idempotency-Key: k' -d 2"), HasSubstr(" 422"));
  EXPECT_THAT(curl("/d", "-H 'Idempotency-Key: k' -d 1"), HasSubstr(" 422"));
  EXPECT_THAT(api.rows(), ElementsAre("/c: value=1"));
  EXPECT_THAT(api->snapshot().warnings, ElementsAre(HasSubstr("idempotency key")));
}

TEST_F(Http, UnusualRequestsAreRecordedAndUnreadableOnesNamed) {
  const std::string filler(20000, 'x');
  curl("/a?from=/cart?step=2", "-d 1");
  curl("/b?ids=" + filler, "-d 1");
  curl("/c", "-d 1 -H 'Authorization: " + filler + "'");
  curl("/d", "-d 1 -X MERGE");
  EXPECT_THAT(api.rows(), ElementsAre("/a: value=1 ?from=/cart?step=2", "/b: value=1 ?ids=" + filler, "/c: value=1",
                                      "/d: value=1"));
  EXPECT_THAT(api->snapshot().warnings, IsEmpty());

  curl("/e", "-d 'not zipped' -H 'Content-Encoding: gzip'");
  api.run("curl -s https${API#http} || true");
  EXPECT_THAT(api->snapshot().warnings, ElementsAre(HasSubstr("plain HTTP/1"), HasSubstr("Content-Encoding")));
}

TEST_F(Http, ARequestLineThatStartsWithNoLetterEndsTheConnection) {
  curl("/a", "-X 1POST");

  EXPECT_THAT(api.rows(), IsEmpty());
  EXPECT_THAT(api->snapshot().warnings, ElementsAre(HasSubstr("plain HTTP/1")));
}

TEST_F(Http, EveryStateCountsAllThatItKeepsAlive) {
  curl("/a", "-d " + std::string(20000, 'x'));
  EXPECT_GT(api->capture(false)->bytes, 20000);
  EXPECT_GT(api->capture(false)->bytes, 20000);
}

TEST_F(Http, RepliesAnswerAndAnErrorIsNotApplied) {
  EXPECT_EQ(curl("/token?secret=1", "-X GET -d ignored"), "{\"token\": \"t\"} 200");
  EXPECT_EQ(curl("/bad/1", "-d 1"), "no 422");
  EXPECT_THAT(curl("/", "-I"), HasSubstr("200 OK"));

  EXPECT_THAT(api.rows(), IsEmpty());
  EXPECT_THAT(api.gate.take_requests(),
              ElementsAre("api: GET /token [reads]", "api: POST /bad/1 [reads]", "api: HEAD / [reads]"));
}

TEST_F(Http, RulingsBeforeARequestStopItAndThoseAfterDoNot) {
  for (const auto& [ruling, seen] :
       {std::pair{Ruling::kDrop, "000"}, {Ruling{kTooManyRequests}, "429"}, {Ruling{kServiceUnavailable}, "503"}}) {
    api.gate.script(at("*", ruling));
    EXPECT_EQ(curl("/before", "-o /dev/null -d 1"), seen);
  }
  for (const auto& [ruling, seen] : {std::pair{Ruling::kDrop, "000"}, {Ruling{kGatewayTimeout}, "504"}}) {
    api.gate.script({}, at("*", ruling));
    EXPECT_EQ(curl("/after", "-o /dev/null -d 1"), seen);
  }

  EXPECT_THAT(api.rows(), ElementsAre("/after: value=1", "/after: value=1"));
}

TEST_F(Http, OneConnectionCarriesManyRequestsButNoneThatIsCutShort) {
  EXPECT_EQ(api.run_python(R"py(
import os, socket
def send(data):
    s = socket.create_connection(("127.0.0.1", os.environ["API"].split(":")[2]))
    s.sendall(data)
    s.shutdown(socket.SHUT_WR)
    return s.makefile().read().count("200 OK")
whole = b"POST /n HTTP/1.1\r\nContent-Length: 1\r\n\r\n1"
chunked = b"POST /n HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n1\r\n0\r\n\r\n"
print(send(whole * 10 + chunked * 10), sum(send(r[:n]) for r in (whole, chunked) for n in range(len(r))), send(b"\0junk\r\n")))py"),
            "20 0 0");
  EXPECT_EQ(api.rows().size(), 20);
}

TEST_F(Http, TroubleInAProxyThreadIsThrownByTheNextCall) {
  api.gate.script([](const Effect&) -> Ruling { throw std::logic_error("broken gate"); });

  EXPECT_NE(api.shell("curl -s $API").exit_code, 0);
  EXPECT_THROW(api->quiesce(), std::logic_error);
}

TEST(HttpStandIn, OneThatDoesNotStartLeavesNoRequestInFlight) {
  ServedSink api("api", "type = 'http'\nenv = 'API'\nserve = 'exit 1'");

  EXPECT_NE(api.shell("curl -s $API").exit_code, 0);
  EXPECT_THROW(api->quiesce(), std::runtime_error);
  EXPECT_EQ(api.gate.in_flight(), 0);
}

TEST(HttpSpec, MistakesAreNamed) {
  const auto error_of = [](const std::string& keys) {
    return user_error_of([&] { (void)read_sink("api", TomlTable::parse("type = 'http'\n" + keys, "samesink.toml")); });
  };

  EXPECT_THAT(error_of(""), HasSubstr("env is missing"));
  EXPECT_THAT(error_of("env = 'http://x'"), HasSubstr("is not the name of a variable"));
  EXPECT_THAT(error_of("env = 'A'\nreplies = [{ path = 'orders' }]"), HasSubstr("must begin with /"));
  EXPECT_THAT(error_of("env = 'A'\nreplies = [{ status = 204, body = 'x' }]"), HasSubstr("cannot go with status 204"));
}

}  // namespace
}  // namespace samesink::test
