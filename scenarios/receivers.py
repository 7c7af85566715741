"""Connects each event to its receivers, which run in the order given here."""

from scenarios.bugs import events as bugs
from scenarios.gate import events as gate
from scenarios.gitea import bug_changes
from scenarios.gitea.issues import reopening
from scenarios.gitea.pull_requests import reports
from scenarios.guards import current_proofs, evidence, proofs
from scenarios.inbox import mail_queue, notifying
from scenarios.library import events as library
from scenarios.library import saving
from scenarios.runs import events as runs
from scenarios.runs import late_bugs, pastes, verification_state

bugs.bugs_created.connect(late_bugs.adopt_earlier_runs)
bugs.records_changed.connect(
    evidence.follow_records, proofs.follow_records, bug_changes.note_changes, reports.follow_records
)
bugs.scenarios_chosen.connect(saving.set_bug_scenarios)
bugs.timeline_written.connect(notifying.notify)
bugs.edit_undone.connect(notifying.retract)
bugs.action_ended.connect(mail_queue.release_mail)

library.capture_rules.connect(pastes.project_rules)
library.scenario_saved.connect(verification_state.refresh_scenario)
library.archive_changed.connect(evidence.follow_archiving, reports.follow_archiving)

runs.results_sent.connect(reports.note_results)
runs.roster_changed.connect(evidence.follow_roster)
runs.builds_placed.connect(evidence.follow_places, reports.note_places)
runs.builds_reordered.connect(evidence.refresh_tested_bugs)
runs.bugs_refreshed.connect(evidence.follow_bugs, bug_changes.note_changes, reports.follow_bugs)
runs.results_changed.connect(evidence.follow_bugs)
runs.scenario_proof.connect(current_proofs.scenario_proof)
runs.bug_regressed.connect(reopening.reopen_if_automatic)

gate.answer_changed.connect(reports.announce)
