apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 10
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: images.example.com/orders/api:3.1.0
          env:
            - name: DB_POOL_SIZE
              value: "30"
