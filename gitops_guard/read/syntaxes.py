"""The table of syntaxes. A new one is a file with a `Syntax`, and an entry here."""

from .helmfile import PlainTemplates
from .manifests import BareFiles, Manifests
from .settings import Settings
from .syntax import Syntax
from .terraform import TerraformFiles

SYNTAXES: dict[str, Syntax] = {
    syntax.name: syntax
    for syntax in (
        Manifests(),
        BareFiles(),
        PlainTemplates(),
        Settings("toml"),
        Settings("ini"),
        Settings("conf"),
        Settings("properties"),
        Settings("env"),
        TerraformFiles(),
    )
}
