"""One play of a scenario: its services and programs are started, take its steps one by one, and are ended."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from scenarios.cluster import Attachment, Document, Step
from scenarios.errors import InputError
from scenarios.readers.crashes import find_reports
from scenarios.readers.steps import read_indented_line
from scenarios.readers.transcript import (
    CLEAN_EXIT,
    Aside,
    Channel,
    Ending,
    EndingKind,
    Exchange,
    ProgramEnd,
    Transcript,
)
from scenarios.runner.asides import Asides
from scenarios.runner.launch import PASS_ENV_HINT, Kind, Launch, StartError, arguments_of, programs_of
from scenarios.runner.output import shown, split_lines
from scenarios.runner.process import Invocation, Process
from scenarios.runner.repl import Repl
from scenarios.runner.reports import reporting_to_us
from scenarios.runner.service import Service
from scenarios.runner.strays import Orphans
from scenarios.runner.streams import Listener
from scenarios.runner.surroundings import Surroundings, stand_in_for
from scenarios.text import printable
from scenarios.verification.judge import step_holds

# Given a command line, its program's name and the folder that it must be able to write, return the line to start.
Wrap = Callable[[Sequence[str], str, Path], Sequence[str]]

# What a shell, `env` or the dynamic loader exits with when there is no program to run.
_NOT_STARTED = (Ending(EndingKind.EXITED, "126"), Ending(EndingKind.EXITED, "127"))
# In seconds: how long after its step a log line may come, and how long a child may outlive its program.
_LOG_DELAY, _CHILD_DELAY = 1.0, 0.25
_FIRST_PAUSE, _LONGEST_PAUSE = 0.01, 0.25
_LAST_LINES = 5


class Session:
    """The running programs of one play. `Stage.session` makes one. Its processes live until `held` is closed."""

    def __init__(
        self,
        launch: Launch,
        document: Document,
        surroundings: Surroundings,
        listener: Listener,
        held: ExitStack,
        wrap: Wrap | None,
        orphans: Orphans | None,
        is_recorded: bool,
    ) -> None:
        self.launch = launch
        self.document = document
        self.start = Exchange("", ())
        self.prompt = ""
        self._surroundings = surroundings
        self._listener = listener
        self._held = held
        self._wrap = wrap
        self._orphans = orphans
        self._is_recorded = is_recorded
        self._asides = Asides(surroundings, listener)
        self._environments: dict[str, dict[str, str]] = {}
        self._own: Repl | None = None
        self._repls: dict[str, Repl] = {}
        self._services: dict[str, Service] = {}
        self._lasting: dict[str, Repl | Service] = {}  # Both of those.
        self._left_behind: list[Process] = []  # Commands whose children still run.
        self._loading: list[Exchange] = []
        self._typed: list[Exchange] = []
        self._has_failed = False

    @property
    def exchanges(self) -> list[Exchange]:
        return [self.start, *self._loading, *self._typed]

    @property
    def is_running(self) -> bool:
        """Whether it can take a step: no program has ended, hung or flooded."""
        for each in self._lasting.values():
            self._has_failed |= each.process.has_ended()
        return not self._has_failed

    @property
    def leaders(self) -> list[int]:
        """The processes whose children may still be running."""
        processes = (*(each.process for each in self._lasting.values()), *self._left_behind)
        return [process.pid for process in processes if process.holds_its_output]

    @property
    def secrets(self) -> dict[str, str]:
        """The variables that have been typed, with their values."""
        return self._surroundings.typed_secrets

    def password_prompt(self, name: str) -> str:
        """Return the prompt at which the program waits for a password, or "" if it waits for none."""
        repl = self._repls.get(name)
        return repl.prompt if repl and repl.asks_for_a_password() else ""

    def begin(self, questions: Sequence[str] = ()) -> None:
        """Start the services and the scenario's own REPL, and load the cluster."""
        own = self.document.program
        for name in self.document.services:
            if self.is_running:
                self._start_service(name)
        if self.is_running and self.launch.has_own_repl(self.document):
            self.start = self._cleaned(self._start_repl(own, questions), own)
            self._own = self._repls[own]
        self.start = self._with_asides(self.start)
        if self.document.cluster.definitions or self.document.cluster.workers:
            for name in programs_of(self.document) or [own] * bool(self._own):
                self._load_cluster(name, questions)

    def carry_out(self, step: Step, questions: Sequence[str] = ()) -> Exchange:
        """Carry out a step, again and again if it has `within`, and return what came of its last try."""
        name = self.document.program_of(step)
        self.launch.check_step(step, name, len(self._typed) + 1)
        if not self.is_running:
            raise InputError("the program has ended, and takes no more steps")
        for variable in step.secret_variables:
            self.secrets[variable] = self.launch.secret(variable, name)
        if step.within:
            exchange = self._try_within(step, name, questions, step.within)
        else:
            exchange = self._try(step, name, questions, _LOG_DELAY)
        self._typed.append(exchange)
        return exchange

    def _try_within(self, step: Step, name: str, questions: Sequence[str], seconds: float) -> Exchange:
        deadline, pause = time.monotonic() + seconds, _FIRST_PAUSE
        exchange = self._try(step, name, questions, pause)
        while (left := deadline - time.monotonic()) > 0 and self._is_worth_repeating(step, exchange):
            self._asides.waiting[:0] = self._logs_of(exchange)
            self.idle(min(pause, left))
            pause = min(2 * pause, _LONGEST_PAUSE)
            exchange = self._try(step, name, questions, pause)
        return exchange

    def add_services(self, names: Sequence[str]) -> None:
        """Start those of the services that the scenario does not have yet."""
        for name in names:
            if name not in self._services and self.is_running:
                self.document = replace(self.document, services=(*self.document.services, name))
                self._start_service(name)

    def has_file(self, name: str) -> bool:
        """Say whether the programs' folder has a file of this relative name."""
        return not Path(name).is_absolute() and os.path.lexists(self._surroundings.work / name)

    def add_files(self, attachments: Sequence[Attachment]) -> None:
        self._surroundings.write_files(attachments)

    def idle(self, seconds: float) -> None:
        """Let time pass, reading what the programs print, so that none of them blocks on it."""
        self._listener.wait_for(lambda: False, seconds)

    def hand_over(self, program: str | None = None) -> None:
        """Give a REPL to the person at our terminal, until it ends. By default it is the scenario's own."""
        from scenarios.runner.handover import hand_over

        name = self.document.program if program is None else program
        if self.launch.program(name).kind is not Kind.REPL:
            raise InputError(f"{name or 'the program'} has no prompt to type at")
        if name not in self._repls:
            self._start_repl(name, ())
        hand_over(self._repls[name], self._listener)

    def finish(self) -> Transcript:
        """Ask each REPL and then each service to end, the last started first."""
        got_through = self.is_running
        farewell = Exchange("", (), program=self.start.program)
        for name, repl in reversed(self._repls.items()):
            if not repl.process.has_ended():
                program = self.launch.program(name)
                said = repl.quit(program.quit, program.timeout)
                if repl is self._own:
                    farewell = self._cleaned(said, name)
                else:
                    self._asides.log(name, said.lines)
        for service in reversed(self._services.values()):
            self._asides.wait_for_reports()
            service.stop()
        self._see_children_out()
        if got_through:
            return self._transcript(self._with_asides(farewell))
        self._asides.log(farewell.program, farewell.lines)
        if exchanges := self._typed or self._loading:
            exchanges[-1] = self._with_asides(exchanges[-1])
        else:
            self.start = self._with_asides(self.start)
        return self.transcript()

    def _see_children_out(self) -> None:
        """Give the children that are left a moment, since one may be about to meet the error that its parent set up."""
        orphans = self._orphans
        self._listener.wait_for(lambda: not (self.leaders or (orphans and orphans.are_left())), _CHILD_DELAY)
        if orphans and orphans.are_left():
            self._asides.wait_for_reports()
            orphans.end()  # One that lives on may have a dead child of its own.
            self._listener.drain()

    def transcript(self) -> Transcript:
        """Return the play as it stands."""
        return self._transcript(None)

    def _transcript(self, farewell: Exchange | None) -> Transcript:
        others = [
            ProgramEnd(name, each.process.ending, each.was_asked_to_end, is_service=isinstance(each, Service))
            for name, each in self._lasting.items()
            if each.process.ending and each is not self._own
        ]
        ending = (self._own and self._own.process.ending) or CLEAN_EXIT
        signals = sorted(self._orphans.crashes) if self._orphans else ()
        orphans = tuple(Ending(EndingKind.SIGNALLED, name) for name in signals)
        typed, loading = tuple(self._typed), tuple(self._loading)
        return Transcript(self.start, typed, farewell, ending, loading, tuple(others), orphans=orphans)

    def _spawn(self, name: str, words: Sequence[str], stdin: str | None = None) -> Process:
        program, around = self.launch.program(name), self._surroundings
        if name not in self._environments:
            self._environments[name] = around.environment(program.env)
        words = reporting_to_us([around.filled(word) for word in words])
        if self._wrap:
            words = self._wrap(words, name, around.place)
        invocation = Invocation(words, around.work, self._environments[name], stdin)
        process = Process(invocation, self._listener)
        self._held.callback(process.close)
        return process

    def _words(self, name: str) -> list[str]:
        args = self.document.args if name == self.document.program else ()
        return [*self.launch.program(name).words, *args]

    def _start_service(self, name: str) -> None:
        program = self.launch.program(name)
        service = Service(self._spawn(name, self._words(name)), self._listener, program.timeout)
        self._services[name] = self._lasting[name] = service
        lines = service.wait_until_ready(self._surroundings.filled(program.ready))
        self._refuse_if_not_started(name, service.process, lines)
        self._asides.log(name, lines)
        self._asides.follow_process(name, service.process)

    def _start_repl(self, name: str, questions: Sequence[str]) -> Exchange:
        program = self.launch.program(name)
        rules = program.rules.with_scenario(self.document)
        repl = Repl(self._spawn(name, self._words(name)), rules, watches_echo=self._is_recorded)
        self._repls[name] = self._lasting[name] = repl
        self._asides.follow(name, repl.take_log_lines)
        start = repl.start(program.timeout, questions)
        self._refuse_if_not_started(name, repl.process, start.lines)
        self.prompt = start.prompt
        return start

    def _refuse_if_not_started(self, name: str, process: Process, lines: Sequence[str]) -> None:
        if process.ending in _NOT_STARTED:
            said = self._last_lines(lines) or f"exit code {process.ending.detail}"
            raise StartError(f"{name or 'the program'} will not start: {said}; {PASS_ENV_HINT}")

    def _last_lines(self, lines: Sequence[str]) -> str:
        return " / ".join(printable(line[-300:]) for line in self._surroundings.cleaned(lines[-_LAST_LINES:]))

    def _load_cluster(self, name: str, questions: Sequence[str]) -> None:
        program = self.launch.program(name)
        if not (program.loader and self.is_running):
            return
        loader = self._spawn(name, program.loader, self._surroundings.scenario_file)
        ending = loader.wait(program.timeout)
        output, errors = loader.stdout.take(), split_lines(shown(loader.stderr.take()))
        loader.close()
        if ending != CLEAN_EXIT:
            said = self._last_lines(errors) or "it said nothing"
            raise StartError(f"`load_cluster` failed ({ending.kind} {ending.detail}): {said}; {PASS_ENV_HINT}")
        try:
            lines = [read_indented_line(line) for line in output.decode("utf-8-sig", "replace").splitlines()]
        except InputError as error:
            raise StartError(f"`load_cluster` printed a line that cannot be typed: {error.reason}") from None
        for line in lines:
            if self.is_running and (line or program.kind is Kind.REPL):
                self._loading.append(self._try(Step(line), name, questions, 0))
                self._has_failed |= self._loading[-1].ending not in (None, CLEAN_EXIT)

    def _try(self, step: Step, name: str, questions: Sequence[str], log_delay: float) -> Exchange:
        program = self.launch.program(name)
        seconds = step.timeout or program.timeout
        if program.kind is Kind.COMMAND:
            exchange = self._run_command(step, name, seconds)
        else:
            exchange = self._type(step, name, seconds, [step.prompt, *questions] if step.prompt else questions)
        if step.lacks and self._services:
            # A service may log a request just after it has answered.
            services = [service.process for service in self._services.values()]
            self._listener.wait_for(lambda: not any(map(Process.has_a_busy_thread, services)), _CHILD_DELAY)
        exchange = self._with_asides(exchange)
        return self._with_awaited_logs(step, exchange, log_delay) if step.logs else exchange

    def _type(self, step: Step, name: str, seconds: float, questions: Sequence[str]) -> Exchange:
        if name not in self._repls:
            self._asides.log(name, self._start_repl(name, questions).lines)
        repl = self._repls[name]
        if repl.process.ending:
            return Exchange(step.run, (), program=name)
        said = repl.ask(self._surroundings.filled(step.run), seconds, questions)
        self.prompt = said.prompt
        is_a_password = repl.hid_the_last_line and not step.secret_variables
        command = stand_in_for(step.run, self.secrets) if is_a_password else step.run
        return Exchange(command, self._surroundings.cleaned(said.lines), said.prompt, name)

    def _run_command(self, step: Step, name: str, seconds: float) -> Exchange:
        stdin = os.devnull
        if step.stdin:
            stdin = f"{self._surroundings.place}/stdin"
            Path(stdin).write_bytes(self._surroundings.filled(step.stdin).encode())
        process = self._spawn(name, [*self._words(name), *arguments_of(step.run)], stdin)
        ending = process.wait(seconds)
        lines = split_lines(shown(process.stdout.take()))
        errors = split_lines(shown(process.stderr.take() + process.terminal.take()))
        if process.holds_its_output:
            self._left_behind.append(process)
            self._asides.follow_process(name, process)
        else:
            process.close()
        self.prompt = ""
        self._has_failed |= ending.kind is not EndingKind.EXITED
        asides = (Aside(Channel.STDERR, "", self._surroundings.cleaned(errors)),) if errors else ()
        return Exchange(step.run, self._surroundings.cleaned(lines), "", name, ending, asides)

    def _holds(self, step: Step, exchange: Exchange) -> bool:
        return step_holds(self.document, step, [*self.exchanges, exchange], self.launch.rules)

    def _is_worth_repeating(self, step: Step, exchange: Exchange) -> bool:
        """Say whether a step may be tried again.

        A try that holds is the last. So is one with a crash report, which a later try must not hide.
        """
        lines = [*exchange.lines, *(line for aside in exchange.asides for line in aside.lines)]
        return self.is_running and not any(find_reports(lines, from_shell=False)) and not self._holds(step, exchange)

    def _logs_of(self, exchange: Exchange) -> list[Aside]:
        """Return what must be kept of a try that is repeated."""
        errors = exchange.stderr
        ignored = tuple(filter(self.launch.rules.with_scenario(self.document).ignores, [*exchange.lines, *errors]))
        kept = [aside for aside in exchange.asides if aside.channel is not Channel.STDERR]
        return [*kept, Aside(Channel.LOG, exchange.program, ignored)] if ignored else kept

    def _with_awaited_logs(self, step: Step, exchange: Exchange, seconds: float) -> Exchange:
        logs_alone = replace(step, expect=None, contains=(), lacks=(), match=None, stderr=None)
        deadline = time.monotonic() + seconds
        holds = self._holds(logs_alone, exchange)
        while not holds and self.is_running and (left := deadline - time.monotonic()) > 0:
            if self._listener.wait(left) and (asides := self._asides.take()):
                exchange = replace(exchange, asides=exchange.asides + asides)
                holds = self._holds(logs_alone, exchange)
        return exchange

    def _cleaned(self, said: Exchange, name: str) -> Exchange:
        return replace(said, lines=self._surroundings.cleaned(said.lines), program=name)

    def _with_asides(self, exchange: Exchange) -> Exchange:
        """Return the exchange with all else that came during it."""
        asides = self._asides.take()
        return replace(exchange, asides=exchange.asides + asides) if asides else exchange
