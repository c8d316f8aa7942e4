apiVersion: batch/v1
kind: CronJob
metadata:
  name: db-vacuum
  namespace: shop
spec:
  timeZone: Europe/Amsterdam
  schedule: "30 4 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: vacuum
              image: postgres:17.2
              args: [vacuumdb, --host=pg-rw, --dbname=shop]
