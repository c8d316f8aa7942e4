apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 4
