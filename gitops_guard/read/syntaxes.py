"""The table of syntaxes. To add one, write a subclass of `Syntax` and list it here."""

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
