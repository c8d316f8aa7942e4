version: 1
owner: "@example/platform"
approvers: [dana]

permit:
  - id: export-time
    resource: CronJob/export
    operation: change
    field: spec.schedule

windows:
  db-maintenance:
    range: {resource: DBInstance/orders, field: spec.preferredMaintenanceWindow}
  db-backup:
    range: {resource: DBInstance/orders, field: spec.preferredBackupWindow}

invariants:
  - id: export-clear-of-database
    why: Maintenance restarts the database, and the export would start over.
    schedule:
      window: {resource: CronJob/export, duration: 1h}
      avoid: [db-maintenance, db-backup]
      every: 25h                          # a day, and the hour that winter time adds
