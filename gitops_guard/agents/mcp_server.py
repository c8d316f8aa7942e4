"""`mcp`: `scope`, `check` and `try_edit` for an agent that speaks the Model Context Protocol."""

import gc
import json
from collections.abc import Callable
from importlib.metadata import version
from threading import Lock
from typing import Annotated, Any, Literal, NamedTuple

from mcp.server.mcpserver import MCPServer
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from ..policy_tests.apply_edits import with_edits
from ..policy_tests.cases import load_edits
from ..render.build_cache import digest_of_code
from ..repo import proposals
from ..repo.trees import EditedTree
from ..report import text
from ..report.failure import failure_text
from ..report.json import escaped, report_data
from ..report.phrases import printable
from ..report.view import Report
from ..scope.page import ScopePage
from ..workspace.workspace import Workspace
from .session import Session

_INSTRUCTIONS = (
    "Changes to this GitOps repository are checked against a list of permitted changes, and invariants. "
    "Call `scope` before you edit, `try_edit` to judge an edit without making it, and `check` before you finish. "
    'Pass `"format": "text"` to each, and name a `subject` for `scope`: the default, JSON, is for programs and is '
    "several times as long."
)
_SUBJECT = "A resource as Kind/name, or a file or folder from the repository's root. Without it, the whole list."
_EDITS = (
    "Made in order. Each selects by `resource` (Kind/name), `namespace`, `file` or `environment`, and does one thing: "
    '{"resource": "Deployment/api", "field": "spec.replicas", "to": 6}, '
    '{"resource": "Deployment/api", "env": "POOL", "to": "20"}, the same with "remove": true in place of "to", '
    '{"file": "a.yaml", "replace": "old text", "to": "new text"}, {"file": "b.yaml", "create": "its text"}, '
    'or {"resource": "Service/old", "delete": true}.'
)
_FORMAT = "Use `text` if you read the answer yourself: it is a short page. `json` is longer, and is for programs."
_Format = Annotated[Literal["json", "text"], Field(description=_FORMAT)]


class _Answer(NamedTuple):
    text: str
    data: dict[str, Any]


class _Server(MCPServer):
    async def call_tool(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """The protocol asks for an error of its own for an unknown tool, where the SDK reports a tool that failed."""
        names = [tool.name for tool in await self.list_tools()]
        if name not in names:
            raise MCPError(INVALID_PARAMS, f"Unknown tool: {printable(name)}. The tools are {', '.join(names)}.")
        return await super().call_tool(name, *args, **kwargs)


def server_for(session: Session) -> MCPServer:
    # Hash the code now. An upgrade may replace the files later, and our builds must not be cached as the new code's.
    digest_of_code()
    server = _Server("gitops-guard", instructions=_INSTRUCTIONS, version=version("gitops-guard"), log_level="WARNING")
    tool, lock = server.tool(annotations=ToolAnnotations(read_only_hint=True)), Lock()

    def result(format_name: str, work: Callable[[], _Answer]) -> CallToolResult:
        try:
            with lock:
                answer = work()
        except Exception as error:
            said = f"gitops-guard could not answer, so nothing has been checked.\n{failure_text(error)}"
            return CallToolResult(content=[TextContent(type="text", text=said)], is_error=True)
        finally:
            # The command line nearly turns off automatic garbage collection, and this server runs for a long time.
            gc.collect()
        if format_name == "text":
            return CallToolResult(content=[TextContent(type="text", text=answer.text)])
        return _structured(answer.data)

    @tool
    def scope(
        subject: Annotated[str | None, Field(description=_SUBJECT)] = None, format: _Format = "json"
    ) -> CallToolResult:
        """Shows what may change right now, by how much, where each value is written, and whom to ask for more.

        For a short answer, name a `subject` and set `format` to `text`.
        """
        return result(format, lambda: _scope(session, subject))

    @tool
    def check(format: _Format = "json") -> CallToolResult:
        """Judges the work tree as CI will. A refusal comes with its reason, and the nearest values that pass.

        For a page to read, set `format` to `text`.
        """
        return result(format, lambda: _answer(session.check()))

    @tool
    def try_edit(
        edits: Annotated[list[dict[str, Any]], Field(description=_EDITS)], format: _Format = "json"
    ) -> CallToolResult:
        """Shows what `check` would say if these edits were made to the work tree. Nothing is written.

        For a page to read, set `format` to `text`.
        """
        return result(format, lambda: _answer(_try(session, edits)))

    return server


def _structured(data: dict[str, Any]) -> CallToolResult:
    """Returns the data as structured content, and as JSON text for a client that reads no structured content."""
    # A file's name may be invalid UTF-8, but the protocol's text must be valid.
    compact = json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="replace").decode()
    content = TextContent(type="text", text=escaped(compact))
    return CallToolResult(content=[content], structured_content=json.loads(compact))


def _scope(session: Session, subject: str | None) -> _Answer:
    with session.guard() as guard:
        page = ScopePage.of(Workspace(guard), session.request(), subject, (subject or "").rstrip("/"))
    return _Answer(page.as_text(colour=False), {"version": 1} | page.as_data())


def _try(session: Session, edits: list[dict[str, Any]]) -> Report:
    with session.guard() as guard:
        workspace, proposal = Workspace(guard), proposals.of_checkout(guard.blobs, session.base, False)
        edited = with_edits(workspace, workspace.tree, load_edits(edits, workspace.policy))
        proposal.tree = EditedTree(proposal.tree.base, proposal.tree.edits | edited.edits)
        return guard.check(proposal, session.request())


def _answer(report: Report) -> _Answer:
    data = report_data(report)
    # The command's JSON lacks the notes, such as the line of the value that overrides an edit. An agent needs them.
    for finding, fields in zip(report.findings, data["findings"], strict=True):
        if finding.notes:
            fields["notes"] = list(finding.notes)
    return _Answer(text.render(report), data)
