variable "serial" {
  type    = string
  default = null
}

resource "random_pet" "host" {
  keepers = { image = "v1", serial = var.serial }
}
