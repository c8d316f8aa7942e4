version: 1
forbid:
  - {id: no-latest, field: "**.image", value: [latest, "*:latest"], why: It runs other code after each restart.}
  - {id: keep-persistence, file: apps/**, field: persistence.enabled, value: false, why: Helm deletes the claim.}
