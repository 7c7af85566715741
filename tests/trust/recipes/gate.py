from scenarios.gate.answer import gate_of
from scenarios.gate.waivers import waive
from tests.support.releases import Commits, guarded_bug
from tests.support.writes import ACTOR, Write, recipe


def blocked():
    gate = gate_of(Commits().test("rc", test_kill="failed"))
    return gate, gate.blockers[0].id


def waiver():
    return waive(*blocked(), "Known", ACTOR)


def proving_build():
    commits = Commits()
    guarded_bug("test_kill")
    commits.test("broken", test_kill="failed")
    return commits.test("rc", test_kill="passed")


@recipe("gate-waive")
def waive_on_the_page():
    gate, blocker = blocked()
    return Write(f"{gate.url}waive/?blocker={blocker}", {"reason": "Known"})


@recipe("POST /api/v1/builds/{name}/waivers")
def waive_by_the_api():
    return Write("/api/v1/builds/rc/waivers", {"blocker": blocked()[1], "reason": "Known"})


@recipe("gate-withdraw")
def withdraw_on_the_page():
    made = waiver()
    return Write(f"/builds/{made.build_id}/gate/waivers/{made.pk}/withdraw/")


@recipe("DELETE /api/v1/builds/{name}/waivers/{number}")
def withdraw_by_the_api():
    return Write(f"/api/v1/builds/rc/waivers/{waiver().pk}")


@recipe("gate-retire")
def retire_on_the_page():
    return Write(f"/builds/{proving_build().pk}/gate/retire/?type=test&name=test_kill", {"reason": "Gone"})


@recipe("POST /api/v1/retired-guards")
def retire_by_the_api():
    guarded_bug("test_kill")
    return Write("/api/v1/retired-guards", {"type": "test", "name": "test_kill", "reason": "Gone"})


@recipe("gate-proven")
def sign_off_on_the_page():
    return Write(f"/builds/{proving_build().pk}/gate/proven/", {"note": "For 2.0", "bug": "bug-7"})


@recipe("POST /api/v1/builds/{name}/signoffs")
def sign_off_by_the_api():
    proving_build()
    return Write("/api/v1/builds/rc/signoffs", {"note": "For 2.0"})
