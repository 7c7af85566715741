import pytest

from scenarios.errors import InputError
from scenarios.runner.project import read_project


def read(tmp_path, data):
    path = tmp_path / "xceweb.toml"
    path.write_bytes(data.encode())
    return read_project(path)


def test_an_empty_file_gives_the_usual_defaults(tmp_path):
    project = read(tmp_path, "")
    assert (project.rules.prompt, project.quit, project.timeout, project.scenarios) == ("(sim) ", "", 30, ())


def test_a_file_as_windows_saves_it_reads_like_a_clean_one(tmp_path):
    clean = 'exec = ["sh", "a b"]\ntimeout = 5\nscenarios = ["one", "two"]\nignore = \'^\\[log\'\n'
    project = read(tmp_path, clean)
    assert (project.launch().words, project.timeout, project.rules.ignore) == (("sh", "a b"), 5, (r"^\[log",))
    assert project.scenarios == (tmp_path / "one", tmp_path / "two")
    assert read(tmp_path, "\ufeff" + clean.replace("exec", "Exec").replace("\n", "\r\n")) == project


@pytest.mark.parametrize("line", ["store = true", 'server = "http://127.0.0.1"', 'Token = "t"', 'build = "main"'])
def test_the_file_cannot_make_a_run_count_or_say_where_a_token_goes(tmp_path, line):
    with pytest.raises(InputError, match="for the command line"):
        read(tmp_path, line)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('promt = "> "', "did you mean 'prompt'"),
        ("exec = ./sim", "put text in quotes"),
        ('masks = ["\\d+"]', "single quotes"),
        ("masks = ['(']", "not a regular expression"),
        ("ignore = ['[debug]']", "matches any one of those letters"),
        ("masks = ['^[INFO].*']", "matches any one of those letters"),
        ("ignore = [1]", "list of regular expressions"),
        ("timeout = 0", "not a time-out"),
        ("scenarios = 7", "must be text"),
        ("[tests]\ncommand = 'make test'", "needs the `command`"),
        ("[tests]\nexec = 'sim'", "above the first table"),
        ("tests = 'make test'", "must be a table"),
        ("variants = ['asan']", "must be a table"),
        ("[variants.asan]\nmak = 'make'", "did you mean 'make'"),
        ("[variants.asan]\nscenarios = 'few'", "cannot be set for one variant"),
        ("[variants.asan]\n[variants.ASan]", "twice"),
        ("[variants.asan]\npull_requests = 'no'", "true or false"),
        ("pull_requests = false", "every commit owes the default"),
        ("programs = 'cli'", "must be a table"),
        ("[programs.cli]\nkind = 'command'", "`exec` is missing"),
        ("[programs.cli]\nexec = 'a'\nkind = 'comand'", "did you mean 'command'"),
        ("[programs.cli]\nexec = 'a'\nready = 'up'", "does nothing for a repl"),
        ("[programs.cli]\nexec = 'a'\nscenarios = 'x'", "above the first table"),
        ("[programs.d]\nexec = 'a'\nkind = 'service'\nready = '('", "not a regular expression"),
        ("[programs.'a b']\nexec = 'a'", "not a program's name"),
        ("kind = 'service'", "cannot be a service"),
        ("prompt = []", "a list of such texts"),
        ("pass_env = ['A=1']", "variables' names"),
        ("env = ['A']", "must be a table"),
        ("[env]\nA = 1.10", "must be text"),
        ("[env]\nA = '1'\nscenarios = 'x'", "above the first table"),
        ('quit = "a"\nQuit = "b"', "twice"),
        ("timeout = " + "9" * 5000, "not valid TOML"),
        ("masks = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, said):
    with pytest.raises(InputError, match=f"xceweb.toml: .*{said}"):
        read(tmp_path, text)


def test_a_variants_keys_replace_those_above_it(tmp_path):
    text = """
        make = "make"
        exec = "sim"
        [tests]
        command = "make test"
        results = "results.xml"
        [variants.ASan]
        Make = "make ASAN=1"
        tests.command = "make test ASAN=1"
        [variants.valgrind]
        exec = "valgrind sim"
        tests = false
        pull_requests = false
    """
    project = read(tmp_path, text)
    assert [(each.variant, each.make, each.command, each.pull_requests) for each in project.variants] == [
        ("", "make", "sim", True),
        ("asan", "make ASAN=1", "sim", True),
        ("valgrind", "make", "valgrind sim", False),
    ]
    tests = project.as_variant("asan").tests
    assert (tests.command, tests.results) == ("make test ASAN=1", ("results.xml",))
    assert (project.as_variant("valgrind").tests, project.as_variant("Default")) == (None, project)
    with pytest.raises(InputError, match=r"no \[variants.asn\]; did you mean 'asan'"):
        project.as_variant("asn")


def test_a_program_takes_over_what_its_table_and_its_variant_do_not_say(tmp_path):
    text = """
        prompt = ["a> ", "b> "]
        timeout = 5
        env = { Shared = "1", shared = "2" }
        [programs.Second]
        exec = "sh -i"
        quit = "exit"
        [variants.slow]
        env.shared = "3"
        programs.second.Timeout = 50
    """
    second = read(tmp_path, text).as_variant("slow").launch().program("second")
    assert (second.words, second.rules.prompts, second.quit) == (("sh", "-i"), ("a> ", "b> "), "exit")
    assert (second.timeout, second.env) == (50, {"Shared": "1", "shared": "3"})
