apiVersion: apps/v1
kind: Deployment
metadata:
  name: payments
  namespace: store
spec:
  replicas: 2
  selector:
    matchLabels:
      app: payments
  template:
    metadata:
      labels:
        app: payments
    spec:
      containers:
        - name: payments
          image: images.example.com/store/payments:1.8.0
          env:
            - name: LOG_LEVEL
              value: info
            - name: DB_POOL_SIZE
              value: "10"
