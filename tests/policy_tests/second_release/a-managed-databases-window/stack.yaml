apiVersion: rds.services.k8s.aws/v1alpha1
kind: DBInstance
metadata: {name: orders}
spec:
  preferredMaintenanceWindow: sun:03:00-sun:04:00
  preferredBackupWindow: 23:00-23:30
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: export}
spec:
  timeZone: Europe/Amsterdam
  schedule: "0 7 * * *"
