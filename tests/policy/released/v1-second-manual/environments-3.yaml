version: 1
repository: git@git.example.com:acme/ops.git
environments:
  eu:
    argocd:
      from: {helm: {chart: charts/bootstrap, values: [env/eu.yaml]}}
      destination: eu-*
      clusters: [{name: eu-1, server: "https://eu-1.example.com", labels: {tier: prod}, annotations: {zone: a}}]
