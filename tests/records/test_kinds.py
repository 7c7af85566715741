import pytest

from scenarios.records.kinds import crash_signature, kind_of
from scenarios.records.titles import whole_sentence

CRASH = """==71==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020
    #0 0x4011 in {} src/queue.c:12
    #1 0x4022 in dispatch src/main.c:40
"""


def kind(title, description="", public_id="bug-1"):
    values = {"title": title, "section:Description": description}
    return kind_of(public_id, values, crash_signature(values))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Job 12 lost its slot on worker-3", "job 9,400  lost its slot on worker-17."),
        ("Leak at 0xdeadbeef", "Leak at 0x7F00"),
        ("Missing check in src/queue.c:12", "Missing check in C:\\xce\\pool.h"),
        ("Missing check in queue.c", "Missing check in /etc/xce"),
        ("No answer from 10.0.0.1:80", "No answer from fe80::1"),
        ("GET https://a.example/x failed", "GET http://b.example/y?z=1 failed"),
        ("Snapshot 9f1b32f is damaged", "Snapshot 123e4567-e89b-12d3-a456-426614174000 is damaged"),
        ("Used is -4.5", "Used is 7"),
        ("队列12已满", "队列7已满"),
    ],
)
def test_numbers_addresses_and_paths_make_no_other_kind(one, other):
    assert kind(one) == kind(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Job 12 lost its slot", "Job 12 kept its slot"),
        ("queue.size is wrong", "pool.size is wrong"),
        ("Fails on read/write", "Fails on start/stop"),
        ("The facade defaced it", "The decade defaced it"),
        ("404", "500"),
        ("src/queue.c", "src/pool.c"),
    ],
)
def test_any_other_difference_does(one, other):
    assert kind(one) != kind(other)


def test_a_crash_goes_by_its_stack_whatever_its_title():
    assert kind("It died", CRASH.format("pop")) == kind("Nightly failed", CRASH.format("pop").replace("12", "99"))
    assert kind("It died", CRASH.format("pop")) != kind("It died", CRASH.format("push"))


def test_titles_that_were_cut_at_the_same_word_go_by_the_rest():
    assert kind("The line for…", "The line for pools is lost.") != kind("The line for…", "The line for jobs is lost.")


def test_records_that_say_nothing_are_not_alike():
    assert kind("", public_id="bug-1") != kind("", public_id="bug-2")


@pytest.mark.parametrize(
    ("title", "description", "sentence"),
    [
        ("The line for…", "The line for a pool\nis lost. More follows.", "The line for a pool is lost."),
        ("It has...", "It has `a. b`, e.g. (2. Or 3) in v1.2. Then", "It has `a. b`, e.g. (2. Or 3) in v1.2."),
        ("It hangs. Then it…", "It hangs. Then it dies\n\nA log follows.", "It hangs. Then it dies"),
        ("The line for…", "Something else.", ""),
        ("Wait for it...", "Wait for it...", ""),
        ("The line", "The line is lost.", ""),
    ],
)
def test_a_cut_title_is_completed_from_the_description(title, description, sentence):
    assert whole_sentence({"title": title, "section:Description": description}) == sentence
