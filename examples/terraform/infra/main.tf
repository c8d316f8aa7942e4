resource "aws_db_instance" "db" {
  for_each = var.databases

  identifier                  = "shop-${each.key}"
  engine                      = "postgres"
  username                    = "shop"
  manage_master_user_password = true
  instance_class              = each.value.class
  allocated_storage           = each.value.storage
  maintenance_window          = var.maintenance_window
}
