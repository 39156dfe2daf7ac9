"""A bad spec or command line is exit 2, with the place, the cause and a hint."""

from support import APPEND, FILES, MERGE, Case, main, numbered

RUN = '[pipeline]\nrun = "true"\n'


class BadSpec(Case):
    def refuses(self, spec, *phrases):
        result = self.project({"samesink.toml": spec, "in.jsonl": numbered(2)}).check()
        self.assert_exit(result, 2, *phrases)
        self.assertEqual((result.report["verdict"], result.report["runs"]), ("error", 0))

    def test_a_misspelt_key_gets_its_line_and_the_right_name(self):
        self.refuses(RUN + "retrys = 2\n" + FILES, "samesink.toml:3:", "retrys", 'did you mean "retries"')

    def test_a_misspelt_table_gets_the_right_name(self):
        self.refuses(RUN + FILES + "[chek]\n", "samesink.toml:6:", 'did you mean "check"')

    def test_a_misspelt_fault_gets_the_right_name(self):
        self.refuses(RUN + FILES + '[check]\nfaults = ["kil"]\n', "samesink.toml:7:", 'did you mean "kill"')

    def test_a_misspelt_sink_type_gets_the_right_name(self):
        self.refuses(RUN + '[sinks.db]\ntype = "sqllite"\n', "samesink.toml:4:", 'did you mean "sqlite"')

    def test_broken_toml_gets_its_line(self):
        self.refuses(RUN + 'setup = "never closed\n' + FILES, "samesink.toml:3:")

    def test_a_value_of_the_wrong_kind_is_named(self):
        self.refuses(RUN + 'retries = "many"\n' + FILES, "samesink.toml:3:", "pipeline.retries")

    def test_a_duration_that_cannot_be_read_is_named(self):
        self.refuses(RUN + 'timeout = "soon"\n' + FILES, "samesink.toml:3:", "pipeline.timeout", "hint:")

    def test_a_missing_command_is_named(self):
        self.refuses("[pipeline]\n" + FILES, "samesink.toml:1:", "pipeline.run is missing", "hint:")

    def test_a_spec_with_nothing_to_compare_is_refused(self):
        self.refuses(RUN + FILES + "compare = false\n", "no sink to compare")

    def test_a_key_that_is_no_column_gets_the_columns(self):
        self.refuses(RUN + '[source]\nfile = "in.jsonl"\nkey = ["order"]\n' + FILES,
                     "samesink.toml:5:", '"order"', "id, n")

    def test_a_missing_source_file_is_named(self):
        self.refuses(RUN + '[source]\nfile = "gone.csv"\n' + FILES, "samesink.toml:4:", "gone.csv")

    def test_a_table_source_must_name_a_sink_of_the_spec(self):
        self.refuses(RUN + '[source]\nfile = "in.jsonl"\nmode = "table"\ninto = "db.inbox"\n' + FILES,
                     "samesink.toml:6:", '"db"')

    def test_the_project_cannot_be_made_writable(self):
        self.refuses(RUN + FILES + '[workspace]\nwritable = ["state"]\n', "samesink.toml:7:", "never written")

    def test_an_acceptance_needs_a_reason(self):
        self.refuses(RUN + FILES + '[[accept]]\nfault = "kill"\n', "samesink.toml:6:", "reason")

    def test_a_folder_with_no_spec_is_pointed_to_init(self):
        self.assert_exit(self.project({}).check(), 2, "samesink.toml", "samesink init")


class BadUsage(Case):
    def test_an_unknown_fault_gets_the_right_name(self):
        self.assert_exit(self.pipeline(MERGE).check("rerunn"), 2, 'did you mean "rerun"')

    def test_options_that_make_no_sense_are_named(self):
        project = self.pipeline(MERGE)
        for option, value in [("--shard", "3/2"), ("--shard", "0/2"), ("--budget", "soon"), ("--jobs", "0"),
                              ("--trials", "-1"), ("--seed", "x"), ("--colour", "red")]:
            with self.subTest(option=option, value=value):
                self.assert_exit(project.samesink("run", f"{option}={value}"), 2, option)


class BrokenCleanRun(Case):
    def test_a_failing_command_shows_its_exit_code_and_output(self):
        result = self.pipeline("echo no such warehouse >&2; exit 7").check("rerun")
        self.assert_exit(result, 2, "the clean run fails", "exit 7", "no such warehouse")

    def test_a_failing_setup_is_told_from_a_failing_run(self):
        self.assert_exit(self.pipeline(APPEND, setup="exit 4").check("rerun"), 2, "setup", "exit 4")

    def test_a_missing_program_is_named(self):
        project = self.project({"samesink.toml": '[pipeline]\nrun = ["no-such-loader"]\n' + FILES})
        self.assert_exit(project.check("rerun"), 2, "no-such-loader")

    def test_an_exit_code_that_the_spec_allows_is_a_success(self):
        self.assert_passes(self.pipeline(MERGE + "; exit 7", options="ok_exit_codes = [0, 7]").check("rerun"))

    def test_junit_has_a_case_even_then(self):
        project = self.pipeline("exit 7")
        self.assert_exit(project.check("rerun", "--junit=../junit.xml"), 2)
        self.assertIn("<error", (project.root / "junit.xml").read_text())


class Tools(Case):
    def test_their_state_stays_in_the_trial_and_their_telemetry_is_off(self):
        job = ('[ "$DLT_DATA_DIR" = "$HOME/.dlt" ]; [ -z "$AIRFLOW_HOME" ]; [ -e "$AIRFLOW__CORE__DAGS_FOLDER/a.py" ]\n'
               '[ "$DO_NOT_TRACK" = 1 ]; [ "$SPARK_LOCAL_IP" = own ]; cp in.jsonl out/')
        project = self.pipeline(job, options='env = {SPARK_LOCAL_IP = "own"}', files={"dags/a.py": ""})
        project.env.update(AIRFLOW_HOME="/elsewhere", DLT_DATA_DIR="/elsewhere")
        self.assert_passes(project.check("rerun"))

    def test_dlts_random_records_are_not_compared(self):
        schema = "CREATE TABLE t (id PRIMARY KEY, _dlt_id); CREATE TABLE _dlt_loads (load_id);"
        job = "sqlite3 data.db 'REPLACE INTO t VALUES (1, random()); INSERT INTO _dlt_loads VALUES (random())'"
        self.assert_passes(self.database(f"cat in.jsonl; {job}", schema).check("rerun"))


if __name__ == "__main__":
    main()
