"""Files that no later run looks at make no states of their own, and those that one does look at still do."""

from support import APPEND, FILES, MERGE, Case, main, numbered

LOG = "for n in $(seq 40); do echo line $n; done >> log; "
BUILD = "for n in $(seq 12); do echo part $n; done > built; "
LITTER = "d=$(mktemp -d); for n in $(seq 8); do echo $n > $d/$n; done; "
PUBLISH = "sort -u in.jsonl > out/.new; mv out/.new out/rows.jsonl"


class Unread(Case):
    def check(self, job, fault="kill", **more):
        return self.pipeline(job, records=numbered(1), **more).check(fault, trials=0)

    def test_logs_rewritten_files_and_litter_are_no_points(self):
        for noise in (LOG, BUILD, LITTER):
            with self.subTest(noise):
                result = self.check(noise + PUBLISH)
                self.assert_passes(result)
                self.assertEqual(result.saved_by("unread")["off"], "")
                self.assertLess(result.report["faults"]["kill"]["trials"], 12, result.output)
                self.assertGreater(result.report["faults"]["kill"]["points"], 24)

    def test_a_retry_may_look_at_a_half_made_path(self):
        make = "[ $SAMESINK_ATTEMPT != 1 ] && [ -d a ] || mkdir a; [ -d a/b ] || mkdir a/b; "
        result = self.check(make + BUILD.replace("built", "a/b/built") + PUBLISH)
        self.assert_passes(result)
        self.assertEqual(result.saved_by("unread")["off"], "")
        self.assertGreater(result.saved_by("unread")["points"], 12, result.output)

    def test_the_lines_of_a_log_are_one_place_for_other_faults_too(self):
        for fault in ("concurrent", "outage", "terminate"):
            result = self.check(f"exec 9> lock; flock 9; {LOG}{PUBLISH}", fault)
            self.assert_passes(result)
            self.assertGreater(result.saved_by("unread")["points"], 30, result.output)

    def test_a_flaw_among_them_is_still_found(self):
        self.assert_finds(self.check(f"{LOG}{BUILD}[ -e done ] || {APPEND}; {LITTER}: > done"), "duplicate")

    def test_a_file_that_only_a_retry_reads(self):
        for noise, look in ((BUILD, "[ $(wc -l < built) = 7 ]"), (BUILD, "[ $(stat -c %s built) = 21 ]"),
                            (LOG, "[ $(wc -l < log) = 7 ]"), (LITTER, "[ $(find $TMPDIR -type f | wc -l) = 5 ]")):
            with self.subTest(look):
                result = self.check(f"if [ $SAMESINK_ATTEMPT != 1 ] && {look}; then exit; fi; {noise}{PUBLISH}")
                self.assert_finds(result, "missing")

    def test_the_other_files_stay_merged_when_a_retry_reads_one(self):
        result = self.check(f"[ $SAMESINK_ATTEMPT = 1 ] || cat note || :; echo hello > note; {LOG}{BUILD}{PUBLISH}")
        self.assert_passes(result)
        self.assertEqual(result.saved_by("unread")["off"], "")
        self.assertLess(result.report["faults"]["kill"]["trials"], 16, result.output)

    def test_it_is_given_up_when_retries_keep_finding_more_to_read(self):
        notes = "for n in 1 2 3 4 5; do echo $n > note$n; echo $n > at; done; "
        result = self.check(f"[ $SAMESINK_ATTEMPT = 1 ] || cat note$(cat at) || :; {notes}{BUILD}{PUBLISH}")
        self.assert_passes(result)
        self.assertIn("a run looked at", result.saved_by("unread")["off"])

    def test_a_random_name_that_is_kept_for_the_retry(self):
        job = ("[ -s name ] || { mktemp -u > new; mv new name; }; d=$(cat name); mkdir $d 2> /dev/null || exit 0; "
               f"for n in $(seq 8); do echo $n > $d/$n; done; {PUBLISH}")
        self.assert_finds(self.check(job), "missing")

    def test_a_folder_that_a_retry_moves_into_the_sink(self):
        job = ("if [ $SAMESINK_ATTEMPT != 1 ]; then mv stage out/; exit; fi; "
               "for n in $(seq 12); do echo '{}'; done > stage/a.jsonl; " + PUBLISH)
        self.assert_exit(self.check(job, setup="mkdir out stage"), 1)

    def test_a_file_that_only_the_comparison_reads(self):
        job = f"[ ! -e begun ] || {{ {MERGE}; exit; }}; : > begun; {BUILD}{MERGE}"
        assertion = '[[assert]]\nname = "whole"\nrun = "[ ! -e built ] || [ $(wc -l < built) != 7 ]"'
        self.assert_finds(self.check(job, sinks=FILES, more=assertion), "assertion")
        linked = self.check(job, setup="mkdir out; : > out/rows.jsonl; : > built; ln -s ../built out/built.txt")
        self.assert_exit(linked, 1)
        self.assertEqual(linked.saved_by("unread")["points"], 0)


if __name__ == "__main__":
    main()
