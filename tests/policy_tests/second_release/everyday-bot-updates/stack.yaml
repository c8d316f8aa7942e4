apiVersion: apps/v1
kind: Deployment
metadata: {name: cache, namespace: shop}
spec:
  template:
    spec:
      containers:
        - name: cache
          image: images.example.com/cache:7.2.4-debian-12-r9
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  template:
    spec:
      containers:
        - name: search
          image: images.example.com/search:0.5.2
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: proxy, namespace: shop}
spec:
  template:
    spec:
      containers:
        - name: proxy
          image: images.example.com/proxy:stable@sha256:1111111111111111111111111111111111111111111111111111111111111111
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: storage, namespace: shop}
spec:
  template:
    spec:
      containers:
        - name: storage
          image: images.example.com/storage:RELEASE.2026-03-04T10-11-12Z
