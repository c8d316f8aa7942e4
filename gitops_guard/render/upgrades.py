"""Whether Flux installs a release or upgrades it. A chart may render otherwise for each, through `.Release`."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from .inputs import Stop

_UPGRADE_FAILS = Stop(
    "its chart fails to render as an upgrade, so it was judged as an install",
    "unless the chart looks up something that the cluster has, such as a password, mend its upgrade",
    is_certain=False,
)


class ReleaseTarget(NamedTuple):
    """Flux uninstalls a release and installs it anew when one of these changes."""

    name: str
    namespace: str
    storage_namespace: str
    cluster: str
    chart: str = ""  # its name. Empty if that is not known, or if another name is upgraded in place

    def continues(self, earlier: "ReleaseTarget") -> bool:
        has_same_chart = self.chart == earlier.chart or not self.chart or not earlier.chart
        return has_same_chart and self._replace(chart="") == earlier._replace(chart="")


class ReleaseHistory(NamedTuple):
    """What the plan of one HelmRelease is told. The defaults are for a tree whose releases all exist already."""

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
    """What the two sides of a change know together about their releases, each by the key of its HelmRelease."""

    on_base: dict[Hashable, tuple[ReleaseTarget, ...]] = field(default_factory=dict)
    # By the key and the side, whether a chart that was to be an upgrade could only be rendered as an install.
    _upgrade_fails: dict[tuple[Hashable, bool], bool] = field(default_factory=dict)

    def note_upgrades(self, fails_by_key: dict[Hashable, bool], is_proposed: bool) -> None:
        self._upgrade_fails |= {(key, is_proposed): fails for key, fails in fails_by_key.items()}

    def history_of(self, key: Hashable, is_proposed: bool) -> ReleaseHistory:
        """An upgrade that is compared with an install would show changes that nobody made. So both become installs."""
        fails_on_base, fails_as_proposed = (self._upgrade_fails.get((key, side)) for side in (False, True))
        sides_differ = {fails_on_base, fails_as_proposed} == {False, True}
        if not is_proposed:
            return ReleaseHistory(is_judged_as_install=sides_differ)
        stops = (_UPGRADE_FAILS,) if sides_differ and fails_as_proposed else ()
        return ReleaseHistory(True, self.on_base.get(key, ()), sides_differ, stops)
