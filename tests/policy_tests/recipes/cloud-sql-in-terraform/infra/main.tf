resource "google_sql_database_instance" "orders" {
  name             = "orders"
  database_version = "POSTGRES_17"
  region           = "europe-west4"

  settings {
    tier = "db-custom-2-7680"

    maintenance_window {
      day  = 7
      hour = 5
    }
  }
}
