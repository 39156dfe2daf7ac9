"""Where moto's queues and streams differ from AWS in a way that would change a verdict, and messages in hiding."""

from typing import Any, Callable, Iterator, Optional

from moto.kinesis.models import Record, Shard
from moto.sqs.models import Queue, SQSBackend
from moto.sqs.responses import SQSResponse

from aws_contents import now_in_milliseconds, sqs

DEDUPLICATED_FOR = 300_000  # Milliseconds.
MOST_RECEIVES = 6  # Of a message that no run deletes and that has no dead-letter queue to go to.
MOST_RECEIVES_BEFORE_REDRIVE = 20
FIRST_SEQUENCE_NUMBER = 10 ** 55  # All of AWS's are as long, so readers compare them as text.


class Current:
    """Of the request that is being answered."""
    refused: Optional[int] = None
    is_first_try = True
    would_wait = 0  # Seconds, if a poll has found nothing.
    received: list[Any] = []


def hidden() -> Iterator[tuple[Any, Any]]:
    return ((queue, message) for queue in sqs.queues.values() for message in queue._messages if not message.visible)


def abandon(messages: list[Any]) -> None:
    """Nobody holds these any more."""
    for message in messages:
        message.is_abandoned = True


def hidden_for() -> Optional[int]:
    def comes_again(queue: Any, message: Any) -> bool:
        most = MOST_RECEIVES_BEFORE_REDRIVE if queue.redrive_policy else MOST_RECEIVES
        return message.approximate_receive_count < most
    ends = [message.visible_at for queue, message in hidden() if comes_again(queue, message)]
    # In a queue that no run reads, a delayed message is output.
    ends += [message.delayed_until + 1 for queue in sqs.queues.values() for message in queue._messages
             if message.delayed and hasattr(queue, "forebears") and message.forebears < MOST_RECEIVES]
    return max(0, int(max(ends) - now_in_milliseconds())) if ends else None


def around(owner: type, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a method by a function that takes the old one first."""
    old = getattr(owner, name)
    return lambda new: setattr(owner, name, lambda *given, **named: new(old, *given, **named))


@around(SQSBackend, "receive_message")
def receive_at_once(receive: Any, backend: Any, name: str, count: int, wait: int, *more: Any, **named: Any) -> Any:
    """For a message that nobody holds, the time of an empty poll passes at once."""
    queue = backend.get_queue(name)
    found = receive(backend, name, count, 0, *more, **named)
    if not found and Current.is_first_try:
        for message in queue._messages:
            message.visible_at -= 1000 * max(wait, 1) * getattr(message, "is_abandoned", False)
        found = receive(backend, name, count, 0, *more, **named)
    Current.would_wait = 0 if found else wait
    Current.received = [message for message in queue._messages if message.id in {one.id for one in found}]
    for message in Current.received:
        message.is_abandoned = False
    # A message that a run puts back with a delay has a new id, and must not be waited for without end.
    queue.forebears = max((one.forebears + 1 for one in Current.received), default=getattr(queue, "forebears", 0))
    return found


@around(Queue, "add_message")
def remember_deleted_messages(add: Any, queue: Any, message: Any) -> None:
    message.forebears = getattr(queue, "forebears", 0)
    seen = vars(queue).setdefault("deduplicated", {})
    if queue.fifo_queue and message.deduplication_id:
        if message.sent_timestamp - seen.get(message.deduplication_id, 0) < DEDUPLICATED_FOR:
            return
        seen[message.deduplication_id] = message.sent_timestamp
    add(queue, message)


def refuse_an_entry(answer: Any, response: Any) -> Any:
    if Current.refused is None:
        return answer(response)
    parameter = response._get_param
    entries = list(parameter("Entries"))
    failure = {"Id": entries.pop(Current.refused)["Id"], "SenderFault": False, "Code": "InternalError"}
    response._get_param = lambda name, *more: entries if name == "Entries" else parameter(name, *more)
    reply = answer(response)
    reply.result["Failed"].append(failure)
    return reply


around(SQSResponse, "send_message_batch")(refuse_an_entry)
around(SQSResponse, "delete_message_batch")(refuse_an_entry)


@around(Shard, "put_record")
def number_as_aws_does(_: Any, shard: Any, partition_key: str, data: str, explicit_hash_key: str) -> str:
    number = max(shard.get_max_sequence_number(), FIRST_SEQUENCE_NUMBER) + 1
    shard.records[number] = Record(partition_key, data, number, explicit_hash_key)
    return str(number)
