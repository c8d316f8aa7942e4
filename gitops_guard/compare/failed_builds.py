"""The name by which `rendering.py` knows `hidden_builds.py`."""

from .hidden_builds import below_hidden_builds

below_failed_builds = below_hidden_builds
