"""The types of a compiled policy: its rules, its environments and their sources."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from ..model.findings import ERROR, WARNING, Finding, FindingKind, Source
from ..model.selectors import Selector
from ..values.addresses import bare_address
from ..values.bounds import Bound
from ..values.fields import Field, Variable
from ..values.globs import Globs, folders_of, name_matcher
from .condition import Condition
from .parts import WindowSpec

if TYPE_CHECKING:
    from .fleets import Fleet

DEFAULT_POLICY = ".gitops-guard.yaml"
DEFAULT_GUARDRAILS = (
    ".github/workflows/**",
    ".github/actions/**",
    "**/CODEOWNERS",
    ".pre-commit-config.yaml",
    ".gitlab-ci.yml",
    "**/.gitattributes",
    ".gitmodules",
)


class Rate(NamedTuple):
    max: int
    per: int


@dataclass(eq=False, kw_only=True)
class Rule:
    id: str
    source: Source
    why: str | None = None
    owner: str | None = None
    approvers: Globs = field(default_factory=Globs)
    severity: str = ERROR

    def finding(self, kind: FindingKind, message: str, remedy: str = "", **more: Any) -> Finding:
        own: dict[str, Any] = {"severity": self.severity, "rule": self.id, "why": self.why, "owner": self.owner}
        return Finding(kind, message, remedy, rule_source=self.source, **(own | more))


@dataclass(eq=False, kw_only=True)
class ListRule(Rule):
    """A permit or a forbid. Only a permit has a bound, a rate or `revert`, and only a forbid has `values`."""

    selector: Selector
    operations: tuple[str, ...] = ("any",)
    fields: tuple[Field, ...] = ()
    variables: tuple[Variable, ...] = ()
    authors: Globs | None = None
    during: tuple[WindowSpec, ...] = ()
    bound: Bound | None = None
    rate: Rate | None = None
    revert: int | None = None
    values: Globs | None = None

    @property
    def has_target(self) -> bool:
        return bool(self.fields or self.variables)


@dataclass(eq=False, kw_only=True)
class Invariant(Rule):
    condition: Condition
    environments: Globs | None = None
    moved_windows: frozenset[str] = frozenset()  # the named windows that a person's proposal redefines

    @property
    def meaning(self) -> str:
        """A text that is equal for two invariants that judge alike. Their `why` and their lines do not count."""
        return repr((self.id, self.condition, self.environments, self.severity))

    def applies_in(self, environment: str | None) -> bool:
        return not self.environments or (environment is not None and self.environments.matches(environment))


@dataclass(eq=False, kw_only=True)
class Indicator(Rule):
    query: str
    bound: Bound


class Verify(NamedTuple):
    soak: int = 0
    alerts: tuple[str, ...] = ()
    indicators: tuple[Indicator, ...] = ()
    source: Source | None = None


@dataclass(frozen=True, slots=True)
class Capabilities:
    """The Kubernetes version and the API versions that Helm reports to a chart."""

    kube_version: str | None = None
    api_versions: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class KustomizeOptions:
    """The settings from Argo CD's `kustomize.buildOptions`. Both options are off by default."""

    enables_helm: bool = False
    reads_outside: bool = False  # a kustomization may read files outside its own folder
    is_known: bool = False  # False if the policy does not give the options


class OtherRepository(NamedTuple):
    url: str
    ref: str

    @property
    def address(self) -> str:
        """The URL without any user name or password."""
        return bare_address(self.url)


@dataclass(frozen=True, slots=True, kw_only=True)
class InRepository:
    git: OtherRepository | None = None  # None means this repository


@dataclass(frozen=True, slots=True)
class Kustomize(InRepository):
    folder: str
    options: KustomizeOptions | None = None  # None if Argo CD does not run the build
    capabilities: Capabilities | None = None  # for the kustomization's `helmCharts`


@dataclass(frozen=True, slots=True)
class Helm(InRepository):
    chart: str
    values: tuple[str, ...] = ()
    release: str = "release-name"
    namespace: str = "default"
    api_versions: tuple[str, ...] = ()
    kube_version: str | None = None


@dataclass(frozen=True, slots=True)
class Flux(InRepository):
    path: str
    variables: tuple[tuple[str, str], ...] = ()
    capabilities: Capabilities = Capabilities()
    # Each pair is the `Kind/name` of a Secret or ConfigMap that is not in git, and its values as JSON.
    values: tuple[tuple[str, str], ...] = ()
    destinations: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Files(InRepository):
    patterns: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Terraform(InRepository):
    path: str
    var_files: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()  # each value as JSON
    namespace: str = ""


class Cluster(NamedTuple):
    name: str
    server: str
    labels: tuple[tuple[str, str], ...] = ()
    annotations: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class ArgoCD:
    starts: tuple[Kustomize | Helm | Flux | Files, ...]  # these sources give the first Applications
    destinations: tuple[str, ...] = ()
    clusters: tuple[Cluster, ...] = ()
    capabilities: Capabilities = Capabilities()
    kustomize_options: KustomizeOptions = KustomizeOptions()


class Environment(NamedTuple):
    name: str
    builds: tuple[Hashable, ...]  # the first builds; their output may lead to more builds
    files: tuple[Globs, ...]  # the files that are deployed as they are written
    source: Source
    repository: tuple[str, ...] = ()  # this repository's addresses
    remote: Globs = Globs()  # the addresses that may be fetched
    mirrors: tuple[tuple[str, str], ...] = ()  # pairs of an address prefix and the mirror that replaces it
    fleet: str = ""  # the name of the fleet that gives this environment, with its placeholders
    whole_meaning: str = ""  # `meaning` with all the entry's sources, even those that this side of a change lacks

    @property
    def meaning(self) -> str:
        return self.whole_meaning or repr((self.builds, self.files, self.repository))

    @property
    def is_absent(self) -> bool:
        """Whether this environment is a fleet's cluster that does not exist on this side of a change."""
        return bool(self.fleet) and not self.builds and not self.files

    @property
    def folders(self) -> list[str]:
        """The folders that contain the environment's `files`."""
        return [folder for globs in self.files for folder in folders_of(globs)]

    def holds_as_written(self, path: str) -> bool:
        return any(globs.matches(path) for globs in self.files)


class Signs(NamedTuple):
    branches: tuple[str, ...] = ()
    trailers: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()


@dataclass(eq=False, kw_only=True)
class Policy:
    file: str = DEFAULT_POLICY
    owner: str | None = None
    people: Globs = field(default_factory=Globs)
    approvers: Globs = field(default_factory=Globs)
    signs: Signs = field(default_factory=Signs)
    includes: list[Globs] = field(default_factory=list)
    ignore: Globs = field(default_factory=Globs)
    guardrails: Globs = field(default_factory=Globs)
    agent_files: list[str] = field(default_factory=list)  # these files are guardrails too
    unseen: str = WARNING  # the severity of an `unseen` finding, or `ignore`
    # Selectors of parents. A blind spot that such a parent already has is never an error.
    accepted_blind_spots: list[Selector] = field(default_factory=list)
    budget: dict[str, int] = field(default_factory=dict)
    budget_source: Source | None = None
    remote: Globs = field(default_factory=Globs)
    mirrors: tuple[tuple[str, str], ...] = ()
    environments: dict[str, Environment] = field(default_factory=dict)  # includes the fleets' clusters in one tree
    fleets: list["Fleet"] = field(default_factory=list)
    left_out: tuple[str, ...] = ()  # globs for the names that the fleets must skip
    permits: list[ListRule] = field(default_factory=list)
    forbids: list[ListRule] = field(default_factory=list)
    windows: dict[str, WindowSpec] = field(default_factory=dict)
    invariants: list[Invariant] = field(default_factory=list)
    verify: Verify = field(default_factory=Verify)

    @property
    def rules(self) -> list[Rule]:
        return [*self.permits, *self.forbids, *self.invariants]

    def may_name(self, name: str) -> bool:
        """Whether a fleet would have an environment of this name if its paths existed."""
        return not self.leaves_out(name) and any(fleet.fits(name) for fleet in self.fleets)

    def leaves_out(self, name: str) -> bool:
        return any(name_matcher(pattern)(name) for pattern in self.left_out)

    def is_policy_file(self, path: str) -> bool:
        return path == self.file or any(globs.matches(path) for globs in self.includes)

    def is_guardrail(self, path: str) -> bool:
        return self.is_policy_file(path) or self.guardrails.matches(path) or path in self.agent_files

    def ignores(self, path: str) -> bool:
        """Whether `ignore` applies to the file.

        The inputs of a build are never ignored either. The policy does not know them, so the caller must check that.
        """
        return (
            self.ignore.matches(path)
            and not self.is_guardrail(path)
            and not any(environment.holds_as_written(path) for environment in self.environments.values())
        )
