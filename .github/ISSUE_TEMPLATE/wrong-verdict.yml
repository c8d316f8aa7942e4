name: Wrong verdict
description: The guard refused a change that the policy permits, or its finding or repair is wrong.
labels: [wrong verdict]
body:
  - type: markdown
    attributes:
      value: |
        **Did a change pass that the policy should have refused?** That is a bypass, and others can use it.
        Please do not file it here. Report it in private, with "Report a vulnerability" on the Security tab.

        The guard hides the values of Secrets in its reports, but not in the files that you paste. Remove them first.
  - type: dropdown
    id: fault
    attributes:
      label: What is wrong?
      options:
        - A permitted change was refused
        - The verdict is right, but the finding points to the wrong place or gives the wrong reason
        - The repair or the help does not work
        - The guard could not check (exit 2), although the input is valid
    validations:
      required: true
  - type: textarea
    id: policy
    attributes:
      label: The policy
      description: The rules that matter, and `environments`, as they are on the base branch.
      render: yaml
    validations:
      required: true
  - type: textarea
    id: change
    attributes:
      label: The change
      description: The output of `git diff`, with any unchanged file that is needed to understand it.
      render: diff
    validations:
      required: true
  - type: textarea
    id: output
    attributes:
      label: The command and its whole output
      render: text
    validations:
      required: true
  - type: textarea
    id: expected
    attributes:
      label: What did you expect, and why?
      description: If Flux, Argo CD or Terraform does something else than the guard says, tell us what it does.
    validations:
      required: true
  - type: textarea
    id: versions
    attributes:
      label: Versions
      description: >-
        The output of `gitops-guard --version`, `git --version`, `kustomize version` and `helm version`.
        Add your operating system, and the version of Flux or Argo CD.
      render: text
    validations:
      required: true
