PYTHON ?= python3
VENV ?= .venv
TOOLS ?= .tools
# The real programs that the tests and the benchmarks run, by their conda-forge names.
PROGRAMS = kustomize kubernetes-helm kubernetes-client kubernetes-server etcd prometheus openssl \
	act actionlint zizmor conftest
# Pinned, since tests/oracles leaves out where these versions differ from the newest controllers.
PROGRAMS += flux=2.8.8 opentofu=1.11.5 argocd-cli=3.4.3 redis-server=8.8.0

# Where `make demo` and `make test` put kustomize and helm on a machine that lacks them.
RENDERERS = $(abspath .renderers)

export PATH := $(abspath $(VENV))/bin:$(abspath $(TOOLS))/bin:$(PATH):$(RENDERERS)/bin

.PHONY: demo test lint bench renderers tools registry

demo: .venv-demo/installed renderers
	PATH="$(abspath .venv-demo)/bin:$$PATH" python examples/demo.py

test: $(VENV)/installed renderers
	$(VENV)/bin/pytest -n auto --dist loadgroup

# This target never fails: the demo and the tests leave out what needs a missing program, and say so.
renderers:
	@if command -v kustomize >/dev/null && command -v helm >/dev/null; then exit 0; fi; \
	if ! command -v micromamba >/dev/null; then \
		echo "Going on without kustomize and helm: micromamba is not on PATH to install them." >&2; exit 0; \
	fi; \
	rm -rf "$(RENDERERS)"; \
	if ! micromamba create --yes --quiet --prefix "$(RENDERERS)" --channel conda-forge kustomize kubernetes-helm; then \
		rm -rf "$(RENDERERS)"; \
		echo "Going on without kustomize and helm: micromamba failed to install them." >&2; \
	fi

lint: $(VENV)/installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# Compiled first, as an installed package is, even where Python is set to write no bytecode.
bench: $(VENV)/installed tools $(TOOLS)/bin/flux-local
	$(VENV)/bin/python -m compileall -q gitops_guard
	$(VENV)/bin/python -m benchmarks.run $(ONLY)

# It needs a newer Python than the guard does.
$(TOOLS)/bin/flux-local: $(TOOLS)/installed
	micromamba create --yes --quiet --prefix $(abspath $(TOOLS))/flux-local --channel conda-forge python=3.13 pip
	$(TOOLS)/flux-local/bin/pip install --quiet flux-local==8.4.0
	ln -sf ../flux-local/bin/flux-local $@

tools: $(TOOLS)/installed

$(TOOLS)/installed: Makefile
	@command -v micromamba >/dev/null || { echo "make tools needs micromamba: https://mamba.readthedocs.io" >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(abspath $(TOOLS)) --channel conda-forge $(PROGRAMS)
	touch $@

registry: $(TOOLS)/bin/docker-registry

# Unpacked and not installed: Debian's package would start a service that listens on every address.
$(TOOLS)/bin/docker-registry: $(TOOLS)/installed
	@command -v apt-get >/dev/null || { echo "make registry needs Debian or Ubuntu" >&2; exit 1; }
	cd $(TOOLS) && apt-get download docker-registry
	dpkg-deb --fsys-tarfile $(TOOLS)/docker-registry_*.deb \
		| tar --extract --touch --directory $(TOOLS) --strip-components 2 ./usr/bin/docker-registry
	rm $(TOOLS)/docker-registry_*.deb

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable '.[dev]'
	touch $@
