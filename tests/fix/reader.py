"""Simulates an author who knows only their own change and the text of a refusal, and never reads the policy."""

import re
from difflib import SequenceMatcher

from tests.support.repos import NOW

_REPAIR_LINE = re.compile(r"^  (\S+):(\d+)  .*  \"?([^\"]+?)\"? → \"?([^\"]+?)\"?$", re.MULTILINE)
_PLACE = re.compile(r"([\w/.-]+\.yaml)(?::(\d+))?")
_TOGETHER = re.compile(r"together with (.*), which serves the same aim")
_NEEDS_NO_UNDO = re.compile("action: repair|leave this edit for now|the edits that the other errors refuse")
_MOST_ROUNDS = 3


def make_the_repair(repo, text):
    for file, number, old, new in _REPAIR_LINE.findall(text.partition("\nrepair: ")[2]):
        lines = repo.read(file).split("\n")
        lines[int(number) - 1] = re.sub(rf"(?<![\w.]){re.escape(old)}(?![\w.])", new, lines[int(number) - 1])
        repo.write(file, "\n".join(lines).encode())


class Reader:
    def __init__(self, repo):
        self.repo, self.heard = repo, ""

    def follow(self):
        """Follows the messages. Returns the team that they say to ask, or None for a pass with no `fragile` warning."""
        for _ in range(_MOST_ROUNDS + 1):
            text = self.repo.run("check", "--now", NOW).out
            self.heard += text
            # Fixing the errors may remove a warning too, so warnings are handled only after a pass.
            lead = "error[" if "\nFAILED" in text else "warning[fragile]"
            findings = [block for block in text.split("\n\n") if block.startswith(lead)]
            if not findings:
                return None
            if asking := next((block for block in findings if "action: ask" in block), None):
                return re.search(r"ask (@[\w/]+)", asking)[1]
            self._act_on(findings, text)
        raise AssertionError(f"the messages lead nowhere:\n{self.heard}")

    def _act_on(self, findings, text):
        if first := re.search(r"first merge the edit to \S+ \((\S+):\d+\) by itself", text):
            self.repo.git("commit", "--quiet", "--message", "The first step", first[1])
            return
        make_the_repair(self.repo, text)
        to_undo = []
        for block in findings:
            file, line = _PLACE.search(block.partition("-->")[2]).groups()
            if not self._move_the_value(block, file, int(line or 0)) and not _NEEDS_NO_UNDO.search(block):
                together = _TOGETHER.search(block)
                is_whole_file = re.match(r"\S+ (creating|deleting) ", block) and line in (None, "1")
                to_undo += [(file, "" if is_whole_file else line), *_PLACE.findall(together[1] if together else "")]
                to_undo += [(file, "removed")] if re.match(r"\S+ removing ", block) else []
        self._undo(to_undo)

    def _move_the_value(self, block, file, line):
        """Moves the value to the key that the chart reads, if the message names one. Returns whether it did."""
        hint = re.search(r"did you mean `([\w.]+)`|set `([\w.]+)` or `[\w.]+` instead", block)
        if not hint:
            return False
        lines = self.repo.read(file).splitlines(keepends=True)
        value, key = lines[line - 1].partition(": ")[2], (hint[1] or hint[2]).rpartition(".")[2]
        self._undo([(file, line)])
        self.repo.write(file, re.sub(rf"(?m)^( *{key}: ).*\n", rf"\g<1>{value}", self.repo.read(file)).encode())
        return True

    def _undo(self, places):
        on_base = self.repo.git("ls-tree", "-r", "--name-only", "main").split()
        for file in dict.fromkeys(file for file, _ in places):
            if file not in on_base:
                self.repo.delete(file)
            elif not (self.repo.path / file).exists():
                self.repo.git("checkout", "main", "--", file)
            else:
                self._undo_lines(file, {str(line) for other, line in places if other == file})

    def _undo_lines(self, file, numbers):
        """Restores the named lines from the base. A message about a removed value names no line."""
        old, new = self.repo.git("show", f"main:{file}").split("\n"), self.repo.read(file).splitlines()
        kept = []
        for _, old_start, old_end, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            was, named = old[old_start:old_end], [str(index + 1) in numbers for index in range(start, end)]
            if len(was) == len(named):
                kept += [was[at] if is_named else new[start + at] for at, is_named in enumerate(named)]
            else:
                kept += was if any(named) or (not named and numbers & {"", "removed"}) else new[start:end]
        self.repo.write(file, "".join(f"{line}\n" for line in kept).encode())
