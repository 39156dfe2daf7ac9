"""Checks against a real broker: the Java client, rebalances, and a broker that is missing or dies."""

import os
import shutil
import signal
import sys
import zipfile
from pathlib import Path

from support import FILES, SQLITE, Case, main, numbered, wait_until

BUS = '[sinks.bus]\ntype = "kafka"\ntopics = { in = 1, out = 1 }\n'
SOURCE = 'mode = "table"\ninto = "bus.in"\nkey = ["id"]'
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "samesink")

COPY = """
import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.*;

class Copy {
  public static void main(String[] words) {
    String servers = System.getenv("KAFKA_BOOTSTRAP_SERVERS");
    var producer = new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers", servers, "transactional.id", "copy"),
                                       new StringSerializer(), new StringSerializer());
    producer.initTransactions();
    var consumer = new KafkaConsumer<>(
        Map.<String, Object>of("bootstrap.servers", servers, "group.id", "copy", "group.protocol", words[0],
                               "enable.auto.commit", false, "auto.offset.reset", "earliest"),
        new StringDeserializer(), new StringDeserializer());
    consumer.subscribe(List.of("in"));
    var in = new TopicPartition("in", 0);
    long end = consumer.endOffsets(List.of(in)).get(in);
    while (consumer.assignment().isEmpty() || consumer.position(in) < end) {
      for (var record : consumer.poll(Duration.ofMillis(50))) {
        producer.beginTransaction();
        producer.send(new ProducerRecord<>("out", record.key(), record.value()));
        producer.flush();
        producer.sendOffsetsToTransaction(Map.of(in, new OffsetAndMetadata(record.offset() + 1)),
                                          consumer.groupMetadata());
        producer.commitTransaction();
      }
    }
    System.exit(0);
  }
}
"""

TALLY = """
import json, os, sqlite3
from confluent_kafka import Consumer
db = sqlite3.connect("data.db")
def stored():
    return db.execute("SELECT count(*) FROM rows").fetchone()[0]
at_start = stored()
def seek(_, partitions):
    partitions[0].offset = %s
    consumer.assign(partitions)
consumer = Consumer({"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"], "group.id": "g",
                     "enable.auto.commit": False, "heartbeat.interval.ms": 100})
consumer.subscribe(["in"], on_assign=seek)
while True:
    if message := consumer.poll(0.05):
        with db:
            db.execute("INSERT INTO rows VALUES (:id, :n)", json.loads(message.value()))
"""

TAKE_FREE_PORTS = """#!%s
import contextlib, os, re, socket, sys
taken = []
if "kafka.Kafka" in sys.argv:
    listeners = re.search("^listeners=.*", open(sys.argv[-1]).read(), re.M)[0]
    for port in re.findall(r":(\\d+)", listeners):
        taken.append(socket.socket())
        taken[-1].set_inheritable(True)
        with contextlib.suppress(OSError):
            taken[-1].bind(("127.0.0.1", int(port)))
    assert len(taken) == 3
sys.argv[0] = %r
os.execv(sys.argv[0], sys.argv)
"""


class Kafka(Case):
    def test_the_java_client_copies_in_transactions_under_both_group_protocols(self):
        jars = Path(os.environ.get("KAFKA_HOME") or max(CACHE.glob("kafka-*")), "libs", "*")
        job = (f"[ $SAMESINK_ATTEMPT = 1 ] && protocol=consumer || protocol=classic; "
               f"exec java -cp '{jars}:.' Copy $protocol")
        project = self.pipeline(job, records=numbered(1), source=SOURCE, sinks=BUS, files={"Copy.java": COPY},
                                setup=f"javac -proc:none -cp '{jars}' Copy.java")
        result = project.check("kill")
        self.assert_passes(result)
        self.assertIn("bus.out (1 row)", result.output)
        self.assertEqual([entry["where"] for entry in result.report["faults"]["kill"]["strip"]][-3:],
                         ["after bus: produce out", "after bus: add to transaction in[0]=1",
                          "after bus: COMMIT transaction"])

    def test_a_rebalance_shows_offsets_that_are_read_only_once(self):
        for offset, code, phrase in (("at_start", 1, "stale position"), ("stored()", 0, "no findings")):
            project = self.database("exec python3 job.py", "CREATE TABLE rows (id, n)", sinks=BUS + SQLITE,
                                    records=numbered(1), source=SOURCE, files={"job.py": TALLY % offset},
                                    options='service = true\nuntil_idle = "1s"')
            self.assert_exit(project.check("rebalance"), code, phrase)

    def test_a_consumer_that_is_stopped_before_its_first_commit_gets_a_warning(self):
        job = TALLY.replace('"enable.auto.commit": False', '"auto.offset.reset": "earliest"')
        job = job.replace(", on_assign=seek", "")
        project = self.database("exec python3 job.py", "CREATE TABLE rows (id, n)", sinks=BUS + SQLITE,
                                records=numbered(1), source=SOURCE, files={"job.py": job % 0},
                                options='service = true\nuntil_idle = "1s"')
        self.assertIn("commits none while it runs", " ".join(project.check("rerun").output.split()))

    def test_a_topic_that_a_question_made_is_there_when_it_is_widened_again(self):
        project = self.script("""
import time
from confluent_kafka import Producer, admin
settings = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}
producer, manager = Producer(settings), admin.AdminClient(settings)
def wait_for(count):
    while len(producer.list_topics("new").topics["new"].partitions) < count:
        time.sleep(0.01)
wait_for(1)
manager.create_partitions([admin.NewPartitions("new", 2)])["new"].exception()
wait_for(2)
producer.produce("new", "x", partition=1)
producer.flush()
""", BUS, source=None)
        self.assert_finds(project.check("rerun kill", "--quick"), "duplicate")

    def test_a_broker_that_dies_is_an_error_and_an_interruption_leaves_nothing(self):
        for victim in ("java", "samesink"):
            project = self.pipeline(': > "$TEST_ROOT/flags/began"; sleep 100', source=SOURCE, sinks=BUS)
            flags = project.root / "flags"
            flags.mkdir()
            with (project.folder / "samesink.toml").open("a") as spec:
                spec.write(f'[workspace]\nwritable = ["{flags}"]\n')
            process = project.start_check("rerun")
            wait_until((flags / "began").exists, "the pipeline runs")
            if victim == "java":
                [broker] = [int(one.split()[0]) for one in project.processes() if one.endswith(" java")]
                os.kill(broker, signal.SIGKILL)
                self.assert_exit(project.finish(process), 2, "the Kafka server has ended")
            else:
                process.send_signal(signal.SIGINT)
                self.assertTrue(project.finish(process).report["interrupted"])
            self.assert_nothing_left(project)

    def test_nobody_can_take_the_brokers_ports_while_it_starts(self):
        project = self.pipeline("echo done > out/rows.txt", source=None, sinks=BUS + FILES)
        java = project.root / "jdk/bin/java"
        java.parent.mkdir(parents=True)
        java.write_text(TAKE_FREE_PORTS % (sys.executable, os.path.realpath(shutil.which("java"))))
        java.chmod(0o755)
        project.env["JAVA_HOME"] = str(project.root / "jdk")
        self.assert_passes(project.check("rerun"))

    def test_what_is_missing_is_named_with_its_remedy(self):
        project = self.pipeline("true", source=SOURCE, sinks=BUS)
        empty = project.root / "empty"
        (empty / "libs").mkdir(parents=True)
        own = dict(project.env)
        for variables, phrase in (({"XDG_CACHE_HOME": str(empty), "KAFKA_HOME": ""}, "not in samesink's cache"),
                                  ({"KAFKA_HOME": str(empty)}, "has no libs/kafka_2.13"),
                                  ({"PATH": str(empty), "JAVA_HOME": ""}, "needs Java 17")):
            project.env = {**own, **variables}
            self.assert_exit(project.check("rerun"), 2, phrase, "samesink fetch kafka")
        self.assertEqual(list(empty.rglob("*.jar")), [])

        zipfile.ZipFile(empty / "libs/kafka_2.13-4.0.0.jar", "w").close()
        project.env = {**own, "KAFKA_HOME": str(empty)}
        self.assert_exit(project.check("rerun"), 2, "the Kafka server did not start", "ClassNotFoundException")

        project.env = {**own, "XDG_CACHE_HOME": str(empty), "PATH": str(empty)}
        self.assert_exit(project.samesink("fetch", "kafka"), 2, "needs Maven")
        self.assert_exit(project.samesink("fetch", "kafak"), 2, 'did you mean "kafka"')


if __name__ == "__main__":
    main()
