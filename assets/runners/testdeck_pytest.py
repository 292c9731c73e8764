"""Tells testdeck of each result, and runs the tests that it asks for in its order."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

SCRATCH = Path(os.environ["TESTDECK_SCRATCH"])
MAX_TEXT = 16_000


def emit(event: str, **fields: object) -> None:
    with (SCRATCH / "events").open("a", encoding="utf-8") as events:
        events.write(json.dumps({"event": event, **fields}) + "\n")


def clip(text: str) -> str:
    return text[-MAX_TEXT:].encode("utf-8", "replace").decode()


def is_among(item: pytest.Item, places: set[Path]) -> bool:
    file = Path(getattr(item, "path", None) or item.fspath).resolve()
    return not places.isdisjoint([file, *file.parents])


class Upcoming:
    """The next test, claimed only when pytest asks which fixtures to keep for it."""

    def __init__(self, claims: Iterator[pytest.Item]) -> None:
        self._claims = claims
        self._claimed: list[pytest.Item | None] = []

    def claim(self) -> pytest.Item | None:
        if not self._claimed:
            self._claimed.append(next(self._claims, None))
        return self._claimed[0]

    def __bool__(self) -> bool:
        return self.claim() is not None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.claim(), name)


class Plugin:
    def __init__(self, config: pytest.Config, plan: dict[str, Any]) -> None:
        self.config = config
        self.plan = plan
        self.open: dict[str, dict[str, Any]] = {}
        self.seen: set[str] = set()
        self.claimed = 0
        self.is_idle = False

    def unit(self, nodeid: str) -> str:
        """The id from the folder that testdeck chose, wherever pytest puts its root."""
        file, separator, name = nodeid.partition("::")
        file = os.path.relpath(self.config.rootpath / file, self.config.invocation_params.dir)
        return file.replace(os.sep, "/") + separator + name

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        wanted = set(self.plan["units"])
        if self.plan["paths"]:
            # `addopts` may name more files than those that were asked for.
            named = {Path(path.partition("::")[0]).resolve() for path in self.plan["paths"]}
            items[:] = [item for item in items if is_among(item, named)]
        if wanted:
            items[:] = [item for item in items if self.unit(item.nodeid) in wanted]
        places = {name: place for place, name in enumerate(self.plan["first"])}

        def place(item: pytest.Item) -> int:
            unit = self.unit(item.nodeid)
            return places.get(unit, places.get(unit.partition("::")[0], len(places)))

        items.sort(key=place)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self.config.option.collectonly:
            emit("listed", units=[self.unit(item.nodeid) for item in session.items])
        if not hasattr(self.config, "workerinput"):
            emit("collected", total=len(session.items))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self) -> None:
        """A threshold of coverage judges all the tests in one process, and never a part."""
        coverage = self.config.pluginmanager.get_plugin("_cov")
        if not (coverage and coverage.cov_controller and coverage.options.cov_fail_under):
            return
        emit("threshold")
        if self.plan["isPart"] or self.plan["isListing"]:
            coverage.options.cov_fail_under = 0
        elif self.plan["claims"] and self.claim("the whole"):
            emit("undivided", reason="a threshold of coverage judges them together")
            self.plan["claims"] = None
        elif self.plan["claims"]:
            coverage.options.cov_fail_under = 0
            coverage.options.cov_report.clear()
            self.is_idle = True

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            emit("broken", message=clip(f"{report.nodeid}\n{report.longreprtext}"))

    def claim(self, name: str) -> bool:
        """Whether this worker is the first to ask for it."""
        try:
            os.mkdir(os.path.join(self.plan["claims"], hashlib.sha256(name.encode()).hexdigest()))
        except FileExistsError:
            return False
        return True

    def claims(self, items: list[pytest.Item]) -> Iterator[pytest.Item]:
        for item in items:
            if not self.is_idle and self.claim(item.nodeid):
                self.claimed += 1
                yield item

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        """Shares the tests with the other workers: each takes the first that nobody has."""
        if not self.plan["claims"] or session.testsfailed:
            return None
        claims = self.claims(session.items)
        item = next(claims, None)
        while item is not None and not (session.shouldfail or session.shouldstop):
            upcoming = Upcoming(claims)
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=upcoming)
            item = upcoming.claim()
        # A test that was claimed and then not run is lost to the other workers too.
        emit("collected", total=self.claimed)
        return True

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if not hasattr(self.config, "workerinput"):
            emit("started", name=self.unit(nodeid))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # Under xdist, the controller hears of every result too.
        if hasattr(self.config, "workerinput"):
            return
        if report.when == "setup":
            self.close(report.nodeid)
            self.open[report.nodeid] = {"status": "passed", "ms": 0.0}
        result = self.open.setdefault(report.nodeid, {"status": "passed", "ms": 0.0})
        is_subtest = hasattr(report, "context")
        result["ms"] += 0 if is_subtest else report.duration * 1000
        if report.skipped and not is_subtest and result["status"] == "passed":
            why = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected to fail"
            result.update(status="skipped", message=clip(why))
        elif not (report.passed or report.skipped) and result["status"] != "failed":
            result.update(status="failed", detail=clip(report.longreprtext))
            crash = getattr(report.longrepr, "reprcrash", None)
            if crash:
                result["message"] = clip(crash.message)
                if "site-packages" not in crash.path:
                    result["location"] = {"file": crash.path, "line": crash.lineno}
        if report.when == "teardown":
            if report.failed:
                # The fixture may be another test's, so a retry of this one alone would prove nothing.
                emit("problem", message=clip(f"A fixture failed to end after {report.nodeid}"))
            self.close(report.nodeid)

    def close(self, nodeid: str) -> None:
        if nodeid in self.open:
            unit = self.unit(nodeid)
            file, _, name = unit.partition("::")
            result = self.open.pop(nodeid)
            emit("result", file=file, name=name, unit=unit, retry=nodeid in self.seen, **result)
            self.seen.add(nodeid)


def in_copy(path: str) -> str:
    """In a scratch copy, an editable install must lead to the copy and not to the original."""
    original, copy = os.environ["TESTDECK_ORIGINAL"], os.environ["TESTDECK_COPY"]
    is_inside = os.path.isabs(path) and Path(path).resolve().is_relative_to(original)
    if not is_inside or Path(path) == SCRATCH or "site-packages" in path:
        return path
    return str(copy / Path(path).resolve().relative_to(original))


if "TESTDECK_COPY" in os.environ:
    sys.path[:] = map(in_copy, sys.path)
    for finder in [it for name, it in sys.modules.items() if name.startswith("__editable__")]:
        packages = getattr(finder, "MAPPING", {})
        packages.update({name: in_copy(path) for name, path in packages.items()})


def read_plan() -> dict[str, Any]:
    plan: dict[str, Any] = json.loads((SCRATCH / "plan.json").read_text(encoding="utf-8"))
    return plan


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, None, None]:
    # Workers that share their tests must not each start xdist's workers as well.
    if read_plan()["claims"] and hasattr(config.option, "numprocesses"):
        config.option.numprocesses = 0
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    # Our bare --cov would widen a project's own --cov=SOURCE to everything.
    options = early_config.known_args_namespace
    sources = [source for source in getattr(options, "cov_source", []) if source is not True]
    if sources:
        options.cov_source = sources
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Plugin(config, read_plan()))
