name: gitops-guard
description: Holds a change to the repository's list of permitted changes, and to its invariants.
branding:
  icon: shield
  color: blue

inputs:
  policy:
    description: The policy's path in the repository. It is read from the base.
    default: .gitops-guard.yaml
  environment:
    description: Judge these environments only, separated by commas or lines. Default, all of them.
    default: ""
  base:
    description: What the change is to land on. Found by itself for a pull request or a merge queue.
    default: ""
  head:
    description: The change. Found by itself for a pull request or a merge queue.
    default: ""
  comment:
    description: Keep one comment on the pull request up to date. Needs write access to pull requests.
    default: "false"
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""
  warn-only:
    description: Report the findings, and pass all the same.
    default: "false"
  allow-remote:
    description: Let kustomize and helm fetch remote bases and charts.
    default: "false"
  github-token:
    description: Fetches history, reads reviews and writes the comment.
    default: ${{ github.token }}
  python:
    description: A Python of 3.11 or later, by path, command or version. Default, the newest on the runner.
    default: ""

outputs:
  verdict:
    description: pass or fail, whatever warn-only says; error if the check could not be made.
    value: ${{ steps.check.outputs.verdict || 'error' }}
  report:
    description: The path of the JSON report; empty if the check could not be made.
    value: ${{ steps.check.outputs.report }}

runs:
  using: composite
  steps:
    - id: install
      name: Install gitops-guard
      shell: bash
      env:
        INPUT_PYTHON: ${{ inputs.python }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
    - id: check
      name: Check the change
      shell: bash
      env:
        GUARD_PYTHON: ${{ steps.install.outputs.python }}
        # Reports link to the manual of this very version.
        GUARD_REPOSITORY: ${{ github.action_repository }}
        GUARD_REF: ${{ github.action_ref }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_ENVIRONMENT: ${{ inputs.environment }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_HEAD: ${{ inputs.head }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_WARN_ONLY: ${{ inputs.warn-only }}
        INPUT_ALLOW_REMOTE: ${{ inputs.allow-remote }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
      # -I keeps the checkout, which is the change's, off Python's import path.
      run: |
        "$GUARD_PYTHON" -I -m gitops_guard action
