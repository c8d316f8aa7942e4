resource "azurerm_postgresql_flexible_server" "orders" {
  name                = "orders"
  resource_group_name = "shop"
  location            = "westeurope"
  sku_name            = "B_Standard_B2s"

  maintenance_window {
    day_of_week = 0
    start_hour  = "05"
  }
}
