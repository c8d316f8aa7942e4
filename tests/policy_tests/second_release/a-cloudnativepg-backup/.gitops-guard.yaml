version: 1
approvers: [dana]

permit:
  - {id: backup-time, resource: ScheduledBackup/*, operation: change, field: spec.schedule}

invariants:
  - id: backup-outside-office-hours
    why: A base backup takes most of the disk's throughput.
    schedule:
      window: {resource: ScheduledBackup/*, duration: 30m}
      avoid: {days: mon-fri, from: 8am, to: 6pm}
      every: 25h
