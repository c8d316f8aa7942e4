name: gitops-guard
description: Checks a change against the repository's policy of permitted changes and invariants.
branding:
  icon: shield
  color: blue

inputs:
  policy:
    description: The policy's path in the repository. It is read from the base.
    default: .gitops-guard.yaml
  environment:
    description: The environments to check, separated by commas or newlines. The default is all of them.
    default: ""
  base:
    description: The branch or commit that the change will be merged into. Detected for a pull request or a merge queue.
    default: ""
  head:
    description: The branch or commit to check. Detected for a pull request or a merge queue.
    default: ""
  comment:
    description: Post the report as one comment on the pull request, and keep it up to date. Needs write access to pull requests.
    default: "false"
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""
  warn-only:
    description: Report the findings, but do not fail the job for them.
    default: "false"
  allow-remote:
    description: Let kustomize and helm fetch remote bases and charts.
    default: "false"
  github-token:
    description: The token that is used to fetch history, read reviews and write the comment.
    default: ${{ github.token }}
  python:
    description: Python 3.11 or later, as a path, a command or a version. The default is the newest on the runner.
    default: ""

outputs:
  verdict:
    description: The verdict, pass or fail, which warn-only does not change. It is error if the check could not be made.
    value: ${{ steps.check.outputs.verdict || 'error' }}
  report:
    description: The path of the JSON report. It is empty if the check could not be made.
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
