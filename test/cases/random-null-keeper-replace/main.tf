variable "serial" {
  type    = string
  default = null
}

resource "random_password" "agent" {
  length           = 24
  override_special = "_-"
  keepers          = { serial = var.serial }
}
