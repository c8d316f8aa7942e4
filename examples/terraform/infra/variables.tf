variable "databases" {
  type = map(object({
    class   = string
    storage = optional(number, 20)
  }))
}

variable "maintenance_window" {
  type    = string
  default = "sun:05:00-sun:06:00"
}
