version: 1
environments:
  "{stage}-{cluster}": {flux: "clusters/{stage}/{cluster}"}
  prod-00: {kustomize: special}
  "*-base": []
permit:
  - {id: later, environment: dev-07, operation: scale}
