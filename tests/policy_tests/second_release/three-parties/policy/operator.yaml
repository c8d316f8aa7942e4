# What the team that runs the services approves in advance.
version: 1
owner: "@example/operations"

permit:
  - id: scale
    resource: Deployment/*
    operation: scale
    bound: {min: 2, max: 10}
    why: Two for availability; the node pool fits ten.
  - id: pool-size
    resource: Deployment/*
    operation: change
    env: DB_POOL_SIZE
    bound: {min: 5, max: 30}
  - id: patch-releases
    resource: Deployment/*
    operation: image
    bound: {semver: patch}
  - id: minor-releases
    resource: Deployment/*
    operation: image
    bound: {semver: minor}
    approvers: [dana]
    why: A minor release may migrate the database.
