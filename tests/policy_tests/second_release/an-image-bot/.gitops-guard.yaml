version: 1
owner: "@example/platform"
approvers: [dana]

permit:
  - id: patch-releases
    author: "renovate[bot]"
    resource: Deployment/*
    operation: image
    bound: {semver: patch}
    rate: {max: 2, per: 24h}
    revert: 24h
    why: Each release gets time to show its faults.
  - id: minor-releases
    author: "renovate[bot]"
    resource: Deployment/*
    operation: image
    bound: {semver: minor}
    approvers: [dana]
    why: A minor release may migrate the database.
