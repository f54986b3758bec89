resource "tls_private_key" "main" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_cert_request" "client" {
  key_algorithm   = "ECDSA"
  private_key_pem = tls_private_key.main.private_key_pem
  dns_names       = []
  ip_addresses    = []

  subject {
    common_name = "client.example.com"
  }
}

resource "terraform_data" "enrolment" {
  triggers_replace = tls_cert_request.client.cert_request_pem
}
