"""Decides whether Flux installs a release or upgrades it. Through `.Release`, a chart may render each differently."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from .inputs import Stop

_UPGRADE_FAILS = Stop(
    "its chart fails to render as an upgrade, so it was judged as an install",
    "fix the chart's upgrade, unless it fails only because it looks up something in the cluster, such as a password",
    is_certain=False,
)


class ReleaseTarget(NamedTuple):
    """The identity of a release. Flux uninstalls the release and installs it again when one of these fields changes."""

    name: str
    namespace: str
    storage_namespace: str
    cluster: str
    chart: str = ""  # the chart's name; empty if unknown, or if Flux upgrades to another chart in place

    def continues(self, earlier: "ReleaseTarget") -> bool:
        has_same_chart = self.chart == earlier.chart or not self.chart or not earlier.chart
        return has_same_chart and self._replace(chart="") == earlier._replace(chart="")


class ReleaseHistory(NamedTuple):
    """The facts about a HelmRelease that its plan gets. The defaults describe a tree whose releases already exist."""

    is_proposed: bool = False
    on_base: tuple[ReleaseTarget, ...] = ()
    is_judged_as_install: bool = False
    stops: tuple[Stop, ...] = ()

    def is_upgrade(self, target: ReleaseTarget) -> bool:
        if self.is_judged_as_install:
            return False
        return not self.is_proposed or any(map(target.continues, self.on_base))


@dataclass(slots=True)
class Releases:
    """The facts that the base and the proposal share about their releases, by the key of each HelmRelease."""

    on_base: dict[Hashable, tuple[ReleaseTarget, ...]] = field(default_factory=dict)
    # For each key and side, whether the upgrade failed, so that the chart could be rendered only as an install.
    _upgrade_fails: dict[tuple[Hashable, bool], bool] = field(default_factory=dict)

    def note_upgrades(self, fails_by_key: dict[Hashable, bool], is_proposed: bool) -> None:
        self._upgrade_fails |= {(key, is_proposed): fails for key, fails in fails_by_key.items()}

    def history_of(self, key: Hashable, is_proposed: bool) -> ReleaseHistory:
        """Returns the history for one side of a release.

        If the upgrade fails on only one side, both become installs, because comparing an upgrade with an install would
        show changes that nobody made.
        """
        fails_on_base, fails_as_proposed = (self._upgrade_fails.get((key, side)) for side in (False, True))
        sides_differ = {fails_on_base, fails_as_proposed} == {False, True}
        if not is_proposed:
            return ReleaseHistory(is_judged_as_install=sides_differ)
        stops = (_UPGRADE_FAILS,) if sides_differ and fails_as_proposed else ()
        return ReleaseHistory(True, self.on_base.get(key, ()), sides_differ, stops)
