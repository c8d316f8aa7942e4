"""The files that tell coding agents about the guard. Once they are on the base, they are guardrails."""

from ..compare.tree_index import link_target
from ..repo.trees import LINK, Tree
from ..values.globs import with_parents

SECTION_START, SECTION_END = "<!-- gitops-guard: start -->", "<!-- gitops-guard: end -->"
HOOK_COMMAND = "gitops-guard agent-hook"
INSTRUCTIONS, CLAUDE_INSTRUCTIONS = "AGENTS.md", "CLAUDE.md"
SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "copilot": ".github/hooks/gitops-guard.json",
}
_COPILOT_HOOKS = ".github/hooks/"
# These settings can turn a hook off from outside its own file: by `disableAllHooks`, or for Codex by `features.hooks`.
# Copilot's command line reads Claude's settings too, and runs the hooks in them.
_CLAUDE_AND_COPILOT_SWITCHES = (
    SETTINGS["claude"],
    ".claude/settings.local.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
)
_SWITCHES = {
    SETTINGS["claude"]: _CLAUDE_AND_COPILOT_SWITCHES,
    SETTINGS["codex"]: (".codex/config.toml",),
    _COPILOT_HOOKS: _CLAUDE_AND_COPILOT_SWITCHES,
}


def agent_files(tree: Tree) -> list[str]:
    """Returns the agents' files that mention the guard, and the symlinks that lead to them.

    Also returns the settings files that could turn a hook off, whether or not they exist.
    """
    paths = {INSTRUCTIONS, CLAUDE_INSTRUCTIONS, *SETTINGS.values()}
    paths.update(path for path in tree.entries if path[0] == "." and path.startswith(_COPILOT_HOOKS))
    marked = [path for path in sorted(paths) if _has_our_mark(tree, path)]
    found = [step for path in marked for step in _links_and_file(tree, path)]
    # Nobody can put a link in the place of one of these folders without deleting a guardrail.
    guarded_folders = {folder for path in found for folder in with_parents(path)}
    for hooks, switches in _SWITCHES.items():
        if not any(path.startswith(hooks) for path in marked):
            continue
        for switch in switches:
            *links, file = _links_and_file(tree, switch)
            # A new link in the place of any other folder would bring in settings from elsewhere.
            folders = [folder for folder in with_parents(file)[1:] if folder not in guarded_folders]
            found += [*links, *reversed(folders), file]
    return list(dict.fromkeys(found))


def _has_our_mark(tree: Tree, path: str) -> bool:
    file = _links_and_file(tree, path)[-1]
    mark = SECTION_START if path.endswith(".md") else HOOK_COMMAND
    entry = tree.entry(file)
    return entry is not None and entry.is_file and mark.encode() in tree.read(file)


def _links_and_file(tree: Tree, path: str) -> list[str]:
    """Returns the symlinks along a path, followed by the file that the path resolves to."""
    links = [step for step in reversed(with_parents(path)) if (entry := tree.entry(step)) and entry.mode == LINK]
    return [*links, (link_target(tree, path) if links else None) or path]
