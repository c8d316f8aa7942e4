version: 1
repository: https://git.example.com/acme/ops      # required with argocd
remote: ["oci://charts.example.com/acme/**"]      # what may be fetched; optional
environments:
  prod: {flux: clusters/prod}
  edge: {argocd: argocd/root.yaml}
permit:
  - {id: edge-is-open, environment: edge, operation: change}
