version: 1
owner: "@example/platform"
approvers: [dana]

windows:
  holidays: {start: 2026-12-19, end: 2027-01-03, timezone: Europe/Amsterdam}

permit:
  - id: releases
    resource: Deployment/*
    operation: image
    bound: {semver: minor}
  - id: scale
    resource: Deployment/*
    operation: scale
    bound: {min: 2, max: 20}

forbid:
  - id: holiday-freeze
    resource: Deployment/*
    operation: image
    during: [holidays]
    approvers: [sam]
    why: Half of the team is away.
