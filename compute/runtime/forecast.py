"""Saying early that a job will take more than a minute, from a measurement on this machine.

A short job pays nothing. Any other is timed by the pace of its reports where they follow its work,
and otherwise by a pilot, which is the same job made small. The pilot goes first if the job's size
suggests a long one, and else once it has taken a few seconds.
The notice is logged, so it stops no script. ``python -m benchmarks.forecasts`` tests the estimates.
"""

import logging
from collections.abc import Callable
from typing import NamedTuple

from ecoleeway.compute.runtime.progress import COMPILING, Progress, clock
from ecoleeway.models.errors import InputError
from ecoleeway.models.messages import Listed, Message, Name

LOG = logging.getLogger("ecoleeway")
LONG = 60.0
_SECONDS_OF_PACE, _SECONDS_BEFORE_PILOT, _SECONDS_FOR_PILOT = 3.0, 5.0, 4.0
# A pilot's trials grow until the part of their time that depends on size stands clear of noise.
_CLEAR_SECONDS, _MOST_GROWTH, _LARGEST_SHARE = 0.4, 30, 0.03
_GROWTH_WORTH_SAYING = 3
_SUSPECT_SHARE = 1 / 3  # Of a long job: a guess can be that far too low.
_UNITS = ("in_days", 86_400), ("in_hours", 3600), ("in_minutes", 60)


class Trial(NamedTuple):
    """A job made small, and its `share` of the whole one's work."""

    share: float
    run: Callable[[Progress], object]


# Gives a trial of about the share asked for, or else the smallest that there is.
Pilot = Callable[[float], Trial]


def lower(**settings: object) -> Message:
    """The advice to lower one of these settings, which have these values now."""
    named = [Message("now_at", name=Name(key), value=value) for key, value in settings.items()]
    return Message("lower_settings", settings=Listed(named, " or "))


def foretold(
    progress: Progress | None, advice: Message, pilot: Pilot | None = None, guess: float = 0
) -> Progress:
    """`progress`, with a notice if the job is long. `advice` says what would shorten it, and
    `guess` is its seconds by its size alone. Without a pilot that is told as it is, so it must
    err on the low side."""
    return Forecast(advice).watching(progress or Progress(), pilot, guess=guess)


class Forecast:
    """One job's notice. It is given again only if the estimate grows several times."""

    def __init__(self, advice: Message) -> None:
        self._advice, self._told, self._has_spoken = advice, 0.0, False

    def expect(self, seconds: float) -> None:
        if seconds > max(LONG, _GROWTH_WORTH_SAYING * self._told):
            self._told, self._has_spoken = seconds, True
            LOG.warning(Message("long_job", time=_in_words(seconds), advice=self._advice))

    def watching(
        self, outer: Progress, pilot: Pilot | None = None, repeats: int = 1, guess: float = 0
    ) -> Progress:
        """For the job to report to. It is the first of so many `repeats`."""
        pace, untried = Pace(), [pilot] if pilot else []

        def report(fraction: float, stage: str) -> None:
            outer.report(fraction, stage)
            if stage == COMPILING:
                return
            spent = clock(progress) - began
            if pilot is None:
                self.expect(guess)
                if left := pace.seconds_left(fraction, stage, spent):
                    self.expect(repeats * (spent + left))
            elif untried and (spent > _SECONDS_BEFORE_PILOT or guess > _SUSPECT_SHARE * LONG):
                seconds = seconds_by_pilot(untried.pop(), lambda: outer.report(fraction, stage))
                self.expect(repeats * max(seconds, spent))
            if spent > LONG and not self._has_spoken:
                self._has_spoken = True
                LOG.warning(Message("long_job_of_unknown_length", advice=self._advice))

        progress = Progress(report)
        began = clock(progress)
        return progress


class Pace:
    """How fast a stage's fraction rises, once it has begun to. The time before that is set-up."""

    def __init__(self) -> None:
        self._stage, self._fraction = "", 0.0
        self._origin: tuple[float, float] | None = None

    def seconds_left(self, fraction: float, stage: str, now: float) -> float | None:
        """Known when the fraction has just risen, if it has been rising for a while."""
        is_new = stage != self._stage or fraction < self._fraction
        has_risen = fraction > self._fraction and not is_new
        self._stage, self._fraction = stage, fraction
        if is_new:
            self._origin = None
        if not has_risen:
            return None
        then, first = self._origin = self._origin or (now, fraction)
        if now - then < _SECONDS_OF_PACE:
            return None
        return (1 - fraction) * (now - then) / (fraction - first)


class _OutOfTime(Exception):
    """The pilot has used its seconds."""


def seconds_by_pilot(pilot: Pilot, keep_alive: Callable[[], object]) -> float:
    """The whole job's time, or 0 if the pilot cannot tell. `keep_alive` may raise, to cancel.

    The smallest trial measures what every size costs, and larger ones what each share adds.
    """

    def report(_: float, stage: str) -> None:
        keep_alive()
        if stage != COMPILING and clock(progress) > deadline:
            raise _OutOfTime

    def timed(trial: Trial) -> tuple[float, bool]:
        """Its seconds, and whether it ended."""
        began = clock(progress)
        try:
            trial.run(progress)
        except _OutOfTime:
            return clock(progress) - began, False
        return clock(progress) - began, True

    progress, estimate = Progress(report), 0.0
    deadline = clock(progress) + _SECONDS_FOR_PILOT
    try:
        smallest = pilot(0)
        if smallest.share > _LARGEST_SHARE / 2:
            return 0.0
        fixed, has_ended = timed(smallest)
        clear, share, added = max(_CLEAR_SECONDS, fixed), smallest.share, 0.0
        while has_ended and added < clear and share < _LARGEST_SHARE:
            growth = min(1.5 * clear / added, _MOST_GROWTH) if added > 0 else _MOST_GROWTH
            share = min(share * max(growth, 2), _LARGEST_SHARE)
            if (trial := pilot(share)).share > smallest.share:
                seconds, has_ended = timed(trial)
                added = seconds - fixed
                estimate = fixed + max(added, 0) / (trial.share - smallest.share)
                if not has_ended and added < clear:
                    return 0.0
    except (InputError, MemoryError):  # The whole job may hold all the memory.
        return 0.0
    return estimate


def _in_words(seconds: float) -> Message:
    code, per = next(((code, per) for code, per in _UNITS if seconds >= 2 * per), ("in_seconds", 1))
    count = seconds / per
    return Message(code, count=round(count, 2 - len(str(int(count))) if count >= 10 else 0))
