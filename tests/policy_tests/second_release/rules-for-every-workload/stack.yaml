apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
  template:
    spec:
      containers:
        - name: web
          image: images.example.com/web:1.4.0
          resources:
            requests: {cpu: 1, memory: 256Mi}
            limits: {memory: 512Mi}
        - name: proxy
          image: images.example.com/proxy:2.0.0
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec:
  minAvailable: 2
