"""Defines the ways in which a fetch that `remote` allows can fail."""

from ..processes import Failed

_CHECK_ACCESS = "check the address, the network and your credentials; with no network, pass --offline"


class FetchFailed(Failed):
    """A fetch has failed. That says nothing about the change, so it ends the check unless a subclass says otherwise."""

    def __init__(self, problem: str, cure: str = _CHECK_ACCESS) -> None:
        super().__init__(problem, cure)


class Unreachable(FetchFailed):
    """The server has not said whether the content exists, so a cached copy may be used instead."""

    def __init__(
        self, problem: str, may_pass: bool = False, retry_after: float = 0, is_host_down: bool = False
    ) -> None:
        super().__init__(problem)
        self.may_pass = may_pass  # another try may succeed
        self.retry_after = retry_after  # in seconds, as the server asks
        self.is_host_down = is_host_down  # the host never began to answer, and may be gone for good

    @property
    def is_outage(self) -> bool:
        return self.may_pass and not self.is_host_down


class NoSuchVersion(FetchFailed):
    """The server answers, but lacks the version. `word` is the text in a manifest that names the version."""

    def __init__(self, problem: str, word: str) -> None:
        super().__init__(problem, "name a chart and a version that have been published")
        self.word = word
