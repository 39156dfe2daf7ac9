"""One retry stands for the kills among files that it overwrites, and for no others."""

from support import Case, main, numbered

PARTS = "for n in $(seq 10); do {}; done"
WRITE = "echo part $n > out/$n.txt"
# `mv` asks whether its target is there.
SWAP = "echo part $n > out/new; perl -e 'rename shift, shift' out/new out/$n.txt"
RETRY = "[ $SAMESINK_ATTEMPT != 1 ]"


class Overwritten(Case):
    def check(self, each, before="", fault="kill", **more):
        job = f"cat in.jsonl > /dev/null; {before}{PARTS.format(each)}"
        return self.pipeline(job, records=numbered(1), setup="mkdir out", **more).check(fault, trials=0)

    def test_files_that_the_retry_overwrites_are_few_states(self):
        for each in (WRITE, SWAP, "mkdir -p out; " + WRITE):
            with self.subTest(each):
                result = self.check(each)
                self.assert_passes(result)
                self.assertLess(result.report["faults"]["kill"]["trials"], 10, result.output)
                self.assertGreater(result.saved_by("overwritten")["points"], 20)

    def test_a_retry_that_looks_first(self):
        for before, each in (("", f"[ $n = 5 ] && {RETRY} && [ -e out/5.txt ] || {WRITE}"),
                             (f"if {RETRY} && [ $(ls out | wc -l) = 5 ]; then exit; fi; ", WRITE),
                             (f"if {RETRY} && cat out/5.txt/x 2>&1 | grep -q 'Not a'; then exit; fi; ", WRITE),
                             (f"if {RETRY}; then set -C; fi; ", f"({WRITE}) || :")):
            with self.subTest(before + each):
                self.assert_exit(self.check(each, before), 1)

    def test_a_retry_that_writes_other_names(self):
        self.assert_exit(self.check(SWAP.replace("out/new", "out/new-$SAMESINK_ATTEMPT-$n.txt")), 1)

    def test_a_file_keeps_the_permissions_that_the_killed_run_gave_it(self):
        each = f"{WRITE}; [ $n != 10 ] || [ $(stat -c %a out/5.txt) = $(stat -c %a out/7.txt) ] || rm out/1.txt"
        self.assert_finds(self.check(each, f"if {RETRY}; then umask 077; fi; "), "missing")

    def test_a_retry_that_appends(self):
        each = f"if [ $n = 5 ] && {RETRY}; then echo part 5 >> out/5.txt; else {WRITE}; fi"
        self.assert_finds(self.check(each), "changed")

    def test_no_kill_is_merged_that_a_reader_could_tell_from_another(self):
        always = '[sinks.out]\ntype = "files"\npath = "out"\natomic = true\n'
        self.assertEqual(self.check(WRITE, sinks=always).saved_by("overwritten")["points"], 0)


if __name__ == "__main__":
    main()
