version: 1
now: 2026-12-01T12:00:00Z
tests:
  - name: 06:00 is clear all year
    edit: {resource: CronJob/export, field: spec.schedule, to: "0 6 * * *"}
    expect: pass
    rule: export-time
  - name: 05:00 is clear in winter, and clashes in summer
    edit: {resource: CronJob/export, field: spec.schedule, to: "0 5 * * *"}
    expect: fail
    rule: export-clear-of-database
