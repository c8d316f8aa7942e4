resource "aws_db_instance" "orders" {
  identifier         = "orders"
  engine             = "postgres"
  username           = "shop"
  instance_class     = "db.t4g.medium"
  allocated_storage  = 100
  maintenance_window = "sun:05:00-sun:06:00"
}
