resource "tls_private_key" "main" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.main.private_key_pem
  validity_period_hours = 8760
  allowed_uses          = ["cert_signing"]
  is_ca_certificate     = true

  subject {
    common_name = "ca.example.com"
  }
}
