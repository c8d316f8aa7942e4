databases = {
  orders = {
    class   = "db.t4g.medium"
    storage = 100
  }
}
