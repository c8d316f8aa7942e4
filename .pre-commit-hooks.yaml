# pre-commit passes no deleted files, so both hooks always run and read the repository for themselves.
# Both bring the extra `cel`, which has no wheels for Python 3.15.
- id: gitops-guard
  name: gitops-guard
  description: Checks the staged change against the policy's permitted changes and invariants.
  entry: gitops-guard check --staged
  language: python
  additional_dependencies: ['cel-expr-python>=0.1.4; python_version < "3.15"']
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
- id: gitops-guard-lint
  name: gitops-guard lint
  description: Finds rules in the policy that select nothing, and invariants that do not hold.
  entry: gitops-guard lint
  language: python
  additional_dependencies: ['cel-expr-python>=0.1.4; python_version < "3.15"']
  always_run: true
  pass_filenames: false
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
