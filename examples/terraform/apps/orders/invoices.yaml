apiVersion: batch/v1
kind: CronJob
metadata:
  name: invoices
spec:
  schedule: "0 2 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: invoices
              image: images.example.com/orders/invoices:3.1.0
