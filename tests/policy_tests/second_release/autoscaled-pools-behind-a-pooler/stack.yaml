apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  template:
    spec:
      containers:
        - name: api
          image: images.example.com/api:2.0.0
          env:
            - {name: DB_POOL_SIZE, value: "10"}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: api}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  minReplicas: 2
  maxReplicas: 20
---
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata: {name: pg}
spec:
  cluster: {name: pg}
  instances: 2
  pgbouncer:
    parameters:
      max_client_conn: "200"
      max_db_connections: "40"
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: pg}
spec:
  postgresql:
    parameters:
      max_connections: "150"
