apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 1
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
    spec:
      containers:
        - name: orders
          image: registry.example.com/orders:2.4.0
          envFrom:
            - configMapRef: {name: orders-settings}
          resources:
            limits:
              memory: 512Mi
