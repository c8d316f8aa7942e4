version: 1
environments:
  prod: {kustomize: overlays/prod}
  staging:
    helm: {chart: charts/shop, values: [env/staging.yaml], release: shop, namespace: shop}
  tenants: [{kustomize: tenants/*}, {files: ["shared/**"]}]
