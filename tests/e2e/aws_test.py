"""The aws sink, through boto3. The examples hold an SQS worker, a Kinesis producer and an S3 landing job."""

from support import WAIT, Case, fetched_python, main, numbered

CLOUD = '''[sinks.cloud]
type = "aws"
buckets = ["lake"]
queues = ["in", "out", "out.fifo"]
streams = { scans = 1 }
'''
QUEUED = 'mode = "table"\ninto = "cloud.sqs/in"\nkey = ["id"]'
CLIENTS = """
import boto3
def client(name):
    return boto3.client(name, endpoint_url=os.environ["AWS_ENDPOINT_URL"])
def queue(name):
    return {"QueueUrl": os.environ["AWS_ENDPOINT_URL"] + "/123456789012/" + name}
"""
TABLE = """
client("dynamodb").create_table(TableName="rows", BillingMode="PAY_PER_REQUEST",
                                KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
                                AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "N"}])
"""


def strike(fault, label, more=""):
    return f'[[step]]\n{fault} = {{ at = "cloud: {label}", nth = 1{more} }}\n'


class Aws(Case):
    def job(self, code, **keywords):
        return self.script(code, CLOUD, shared=CLIENTS, **keywords)

    def test_a_multipart_upload_counts_only_once_it_is_complete(self):
        project = self.job("""
s3, where = client("s3"), {"Bucket": "lake", "Key": "../a b/rows.jsonl"}
where["UploadId"] = s3.create_multipart_upload(**where)["UploadId"]
tag = s3.upload_part(**where, PartNumber=1, Body=open("in.jsonl", "rb").read())["ETag"]
s3.complete_multipart_upload(**where, MultipartUpload={"Parts": [{"ETag": tag, "PartNumber": 1}]})
""")
        self.assert_passes(project.check("kill", "--quick"))
        self.assertRegex(self.rows_after(project), r"s3/lake/%2E%2E/a b/rows.jsonl.*20")

    def test_an_objects_encoding_is_undone_and_its_tags_and_metadata_get_a_warning(self):
        for extra in 'Tagging="a=b"', 'Metadata={"a": "b"}':
            project = self.job(f"""
import gzip
client("s3").put_object(Bucket="lake", Key="rows.jsonl", ContentEncoding="gzip", {extra},
                        Body=gzip.compress(open("in.jsonl", "rb").read()))
""")
            self.assert_exit(project.check("rerun", "--quick"), 0, "(2 rows)", "metadata of S3 objects are not")

    def test_a_conditional_write_lets_one_of_two_runs_win(self):
        code = """
import uuid
s3 = client("s3")
try:
    %s
except s3.exceptions.ClientError:
    raise SystemExit
s3.put_object(Bucket="lake", Key=f"{uuid.uuid4()}.jsonl", Body=open("in.jsonl").read())
"""
        claim = 's3.put_object(Bucket="lake", Key="claim", Body=b"", IfNoneMatch="*")'
        race = '[[step]]\nconcurrent = { before = "cloud: PutObject lake/claim", nth = 1 }\n'
        python = fetched_python("aws")
        self.assert_passes(self.job(code % claim, python=python).play(race))
        plain = claim.replace(', IfNoneMatch="*"', "")
        looks_first = code % f'"Contents" in s3.list_objects_v2(Bucket="lake") and exit(); {plain}'
        self.assert_finds(self.job(looks_first).play(race), "duplicate")

    def test_a_fifo_queue_drops_a_resent_message_and_a_standard_one_does_not(self):
        send = 'client("sqs").send_message(**queue("%s"), MessageBody=json.dumps(records[0])%s)'
        lost = strike("lost-ack", "SendMessage *")
        self.assert_finds(self.job(send % ("out", "")).play(lost), "duplicate")
        self.assert_passes(self.job(send % ("out.fifo", ', MessageGroupId="g", MessageDeduplicationId="d"')).play(lost))

    def test_a_message_that_no_run_deletes_goes_to_the_dead_letter_queue(self):
        setup = """
policy = '{"deadLetterTargetArn": "arn:aws:sqs:us-east-1:123456789012:out", "maxReceiveCount": 2}'
client("sqs").set_queue_attributes(**queue("in"), Attributes={"RedrivePolicy": policy})
"""
        project = self.job('client("sqs").receive_message(**queue("in"))', setup=setup, source=QUEUED,
                           records=numbered(1))
        self.assertRegex(self.rows_after(project), r"sqs/out\s.*10")

    def test_a_message_that_is_put_back_with_a_delay_is_waited_for(self):
        project = self.job("""
sqs = client("sqs")
for message in sqs.receive_message(**queue("in")).get("Messages", []):
    if message["Body"] == "again":
        sqs.send_message(**queue("out"), MessageBody="done")
    else:
        sqs.send_message(**queue("in"), MessageBody="again", DelaySeconds=600)
    sqs.delete_message(**queue("in"), ReceiptHandle=message["ReceiptHandle"])
""", source=QUEUED, records=numbered(1))
        self.assertRegex(self.rows_after(project), r"sqs/out\s.*done")

    def test_a_resent_transaction_is_applied_once_and_a_resent_update_twice(self):
        add = 'dict(TableName="rows", Key={"id": {"N": "1"}}, UpdateExpression="ADD n :n", ' \
              'ExpressionAttributeValues={":n": {"N": "5"}})'
        project = self.job(f'client("dynamodb").update_item(**{add})', setup=TABLE)
        self.assert_finds(project.play(strike("lost-ack", "UpdateItem rows")), "changed")
        project = self.job(f'client("dynamodb").transact_write_items(TransactItems=[{{"Update": {add}}}])', setup=TABLE)
        self.assert_passes(project.play(strike("lost-ack", "TransactWriteItems*")))

    def test_each_kind_of_batch_can_fail_in_part(self):
        batches = {
            "BatchWriteItem": 'client("dynamodb").batch_write_item(RequestItems={"rows": '
                              '[{"PutRequest": {"Item": {"id": {"N": str(one["id"])}}}} for one in records]})',
            "SendMessageBatch": 'client("sqs").send_message_batch(**queue("out"), Entries='
                                '[{"Id": str(one["id"]), "MessageBody": json.dumps(one)} for one in records])',
        }
        for name, code in batches.items():
            result = self.job(code, setup=TABLE).play(strike("partial-failure", name + "*"))
            self.assertEqual(self.assert_finds(result, "missing")["diagnosis"]["pattern"], "failed-entries-ignored")
        deleting = """
s3 = client("s3")
for name in "abc":
    s3.put_object(Bucket="lake", Key=name, Body=b"x")
s3.delete_objects(Bucket="lake", Delete={"Objects": [{"Key": "a"}, {"Key": "b"}]})
"""
        self.assert_finds(self.job(deleting).play(strike("partial-failure", "DeleteObjects *")), "debris")

    def test_a_whole_batch_that_is_sent_again_is_named(self):
        project = self.job("""
batch = [{"Data": json.dumps(one), "PartitionKey": "k"} for one in records]
while client("kinesis").put_records(StreamName="scans", Records=batch)["FailedRecordCount"]:
    pass
""")
        finding = self.assert_finds(project.play(strike("partial-failure", "PutRecords *")), "duplicate")
        self.assertEqual(finding["diagnosis"]["pattern"], "whole-batch-sent-again")

    def test_the_wrong_entry_that_is_sent_again_is_no_whole_batch(self):
        project = self.job("""
batch = [{"Data": json.dumps(one), "PartitionKey": "k"} for one in records]
if failed := client("kinesis").put_records(StreamName="scans", Records=batch)["FailedRecordCount"]:
    client("kinesis").put_records(StreamName="scans", Records=batch[-failed:])
""")
        finding = self.assert_finds(project.play(strike("partial-failure", "PutRecords *")), "duplicate")
        self.assertIsNone(finding["diagnosis"])

    def test_the_sdk_retries_throttling_and_an_error_after_the_write(self):
        project = self.job('client("kinesis").put_record(StreamName="scans", Data=b"{}", PartitionKey="k")',
                           options="retries = 0")
        self.assert_passes(project.play(strike("http-error", "PutRecord *", ", status = 429")))
        self.assert_finds(project.play(strike("http-error", "PutRecord *", ", status = 504")), "duplicate")

    def test_a_stream_is_a_source(self):
        project = self.job("""
kinesis = client("kinesis")
at = kinesis.get_shard_iterator(StreamName="scans", ShardId="shardId-000000000000", ShardIteratorType="TRIM_HORIZON")
for one in kinesis.get_records(ShardIterator=at["ShardIterator"])["Records"]:
    client("s3").put_object(Bucket="lake", Key=one["SequenceNumber"] + ".jsonl", Body=one["Data"] + b"\\n")
""", source=QUEUED.replace("sqs/in", "kinesis/scans"))
        self.assert_passes(project.play("[[step]]\n[[step]]\nrerun = true"))
        self.assert_finds(project.play("[[step]]\nrecords = [1, 2, 1]"), "duplicate")

    def test_the_callers_credentials_never_reach_the_pipeline(self):
        project = self.job('seen = json.dumps({name: os.environ[name] for name in os.environ if "AWS" in name})\n'
                           'client("s3").put_object(Bucket="lake", Key="a.jsonl", Body=seen)',
                           records=numbered(1))
        project.env.update(AWS_PROFILE="private", AWS_SESSION_TOKEN="private", AWS_ACCESS_KEY_ID="private")
        rows = self.rows_after(project)
        self.assertIn("us-east-1", rows)
        self.assertNotIn("private", rows)

    def test_another_service_is_an_error_and_no_finding(self):
        self.assert_exit(self.job('client("sns").list_topics()').check("rerun"), 2, "sns ListTopics")

    def test_without_moto_the_error_gives_the_command(self):
        project = self.job("")
        project.env.update(XDG_CACHE_HOME=str(project.root), PATH="/usr/bin:/bin")
        self.assert_exit(project.check("rerun"), 2, "samesink fetch aws")

    def test_a_server_that_dies_is_an_error(self):
        self.assert_server_death_is_an_error(self.pipeline(WAIT, sinks=CLOUD), "python", "moto has ended")


if __name__ == "__main__":
    main()
