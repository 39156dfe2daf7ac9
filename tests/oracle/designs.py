"""Designs of tiny pipelines, and the verdict that each must get under each fault.

The verdicts are argued from the design alone. Nothing here runs a pipeline.
"""

import random
from dataclasses import dataclass
from typing import Literal, Optional

Store = Literal["sqlite", "sqlite-wal", "files"]
Write = Literal["append", "accumulate", "partition", "overwrite", "newest"]
Checkpoint = Literal["none", "before", "after", "same-transaction"]
Scope = Literal["batch", "row"]
Lock = Literal["none", "flock", "mkdir"]

FAULTS = ("rerun", "replay", "duplicate", "reorder", "late", "kill", "terminate", "outage", "concurrent")


@dataclass(frozen=True)
class Design:
    store: Store
    # Adds rows, adds to a total per key, replaces the batch's rows, keeps each key's last arrival, or its newest.
    write: Write
    # Appending or accumulating skips a record that it has seen.
    dedup: bool
    # When a batch is marked as done. A batch so marked is skipped.
    checkpoint: Checkpoint
    # What one transaction holds. With files, "batch" renames a finished file and "row" writes in place.
    scope: Scope
    lock: Lock

    @staticmethod
    def draw(draw: random.Random) -> "Design":
        while True:
            design = Design(store=draw.choice(["sqlite", "sqlite-wal", "files", "files"]),
                            write=draw.choice(["append", "append", "accumulate", "partition", "overwrite", "newest"]),
                            dedup=draw.random() < 0.4,
                            checkpoint=draw.choice(["none", "before", "after", "after", "same-transaction"]),
                            scope=draw.choice(["batch", "row"]),
                            lock=draw.choice(["none", "none", "none", "flock", "flock", "mkdir"]))
            if design.is_possible():
                return design

    def is_possible(self) -> bool:
        if self.dedup and not self.adds():
            return False
        if self.store == "files":
            in_place_newest = (self.write, self.scope) == ("newest", "row")
            return self.write != "accumulate" and self.checkpoint != "same-transaction" and not in_place_newest
        return self.checkpoint != "same-transaction" or self.scope == "batch"

    def adds(self) -> bool:
        return self.write in ("append", "accumulate")

    def repeats_harmlessly(self) -> bool:
        """Writing the same batch again, or after a part of it, changes nothing."""
        return self.dedup or not self.adds()

    def appends_in_place(self) -> bool:
        return (self.store, self.write, self.scope) == ("files", "append", "row")

    def survives_rerun(self) -> bool:
        return self.repeats_harmlessly() or self.checkpoint != "none"

    def survives_stop(self) -> bool:
        """It may stop between any two effects."""
        if self.lock == "mkdir" or self.checkpoint == "before":
            return False
        return self.repeats_harmlessly() or self.checkpoint == "same-transaction"

    def survives_outage(self) -> Optional[bool]:
        one_commit_at_the_end = self.checkpoint == "none" and self.scope == "batch" and self.lock != "mkdir"
        if one_commit_at_the_end and not self.repeats_harmlessly():
            # A rename that fails has not happened. SQLite may report an error for a commit that has.
            return True if self.store == "files" else None
        return self.survives_stop()

    def survives_twin(self) -> Optional[bool]:
        if self.lock != "none":
            return self.survives_rerun()
        if self.checkpoint == "same-transaction":
            return True
        if not self.repeats_harmlessly():
            return False
        if self.appends_in_place() or (self.write, self.scope) == ("partition", "row"):
            # Getting both runs past an early checkpoint takes a second switch, and those are only sampled.
            return None if self.checkpoint == "before" else False
        return True

    def passes(self, fault: str) -> Optional[bool]:
        """None where the design alone does not settle it."""
        # The records hold two versions of one key, in different batches.
        ignores_order = self.write != "overwrite"
        return {
            "rerun": self.survives_rerun(),
            "replay": self.checkpoint != "none" or (self.repeats_harmlessly() and ignores_order),
            "duplicate": self.dedup or self.write == "newest",
            "reorder": ignores_order,
            "late": ignores_order,
            # Half of an appended line stays for good.
            "kill": self.survives_stop() and not self.appends_in_place(),
            "terminate": self.survives_stop(),
            "outage": self.survives_outage(),
            "concurrent": self.survives_twin(),
        }[fault]
