resource "tls_private_key" "main" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_self_signed_cert" "ingress" {
  key_algorithm         = "ECDSA"
  private_key_pem       = tls_private_key.main.private_key_pem
  validity_period_hours = 8760
  allowed_uses          = ["server_auth"]
  ip_addresses          = ["127.0.0.1"]

  subject {
    common_name         = "ingress.example.com"
    country             = ""
    locality            = ""
    organization        = ""
    organizational_unit = ""
    postal_code         = ""
    province            = ""
    serial_number       = ""
    street_address      = []
  }
}
