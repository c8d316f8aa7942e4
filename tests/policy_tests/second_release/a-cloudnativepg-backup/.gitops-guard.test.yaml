version: 1
tests:
  - name: Six fields run daily at 04:00
    edit: {resource: ScheduledBackup/pg, field: spec.schedule, to: "0 0 4 * * *"}
    expect: pass
    rule: backup-time
  - name: Five run at four minutes past each hour
    edit: {resource: ScheduledBackup/pg, field: spec.schedule, to: "0 4 * * *"}
    expect: fail
    rule: backup-outside-office-hours
