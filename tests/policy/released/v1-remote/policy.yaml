version: 1
remote: ["oci://charts.example.com/acme/**"]
mirrors:
  oci://charts.example.com/acme/: oci://cache.example.com/upstream/
unseen:
  level: error
  except: [{resource: HelmRelease/vendor-*, namespace: vendor, environment: prod}]
environments:
  prod:
    flux:
      path: clusters/prod
      values:
        Secret/login: {auth: {enabled: true}}
