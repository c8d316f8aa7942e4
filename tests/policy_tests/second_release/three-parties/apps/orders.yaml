apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  namespace: store
spec:
  replicas: 3
  selector:
    matchLabels:
      app: orders
  template:
    metadata:
      labels:
        app: orders
    spec:
      containers:
        - name: orders
          image: images.example.com/store/orders:2.4.1
          env:
            - name: LOG_LEVEL
              value: info
            - name: DB_POOL_SIZE
              value: "10"
