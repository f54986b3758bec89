import type { RiskRow } from '../causes/rule-schemas.js';
import { names } from './categories.js';

/** Attributes that only describe, and maps whose keys users choose. No built-in row looks at or into them. */
export const DESCRIPTIVE = names(`
  tags tags_all tag *_tags labels *_labels annotations description *_description display_name comment timeouts
  triggers triggers_replace keepers dimensions variables app_settings input output`);

/** Attribute names that mean the same under every provider. */
export const ANY_PROVIDER: RiskRow[] = [
  {
    category: 'identity',
    paths: names(`
      identity identity_ids *_identity *identity_config role roles role_arn *_role *_role_arn *_role_arns role_id
      role_definition_* principal principals principal_* permissions *_permissions permissions_boundary policy policies
      policy_arn *policy_arns policy_document policy_data *access_policy *access_policies assume_role_policy inline_policy
      key_policy iam_* *_iam_* service_account service_account_* *_service_account *rbac* *role_based_access* member
      members auth auth_* *_auth *_auth_* *authentication* *authorization* authorizer* *mfa* oauth* oidc* scopes`),
  },
  {
    category: 'secrets',
    paths: names(`
      password *_password password_wo* *_password_wo* passphrase secret *_secret secret_string secret_binary secret_data
      secret_key token *_token private_key private_key_pem *_private_key access_key *_access_key api_key
      *connection_string credentials ssh_key* *_ssh_key*`),
  },
  {
    category: 'network',
    paths: names(`
      network networks network_* *_network *_networks *_network_* subnet* *_subnet* vpc* *_vpc_* vnet* *cidr*
      *security_group* firewall* *_firewall* ingress ingress_* egress egress_* route routes route_table* *_routes
      next_hop* gateway_id *_gateway_id nat_* ip_rule* ip_restriction* ip_range* *_ip_range* ip_address ip_addresses
      ip_address_type ip_configuration ip_forwarding* *_ip_forwarding private_ip* ipv6* *_ipv6* address_prefix*
      address_space source_ranges destination_ranges port ports *_port *_ports port_range* protocol dns_servers
      private_dns* private_endpoint* private_link* service_endpoint*`),
  },
  {
    category: 'encryption',
    paths: names(`
      *encrypt* kms* *_kms* sse sse_* *_sse_* cmk* *cmek* customer_managed_key* key_vault_key_id tls tls_* *_tls *_tls_*
      ssl ssl_* *_ssl *_ssl_* https_* *_https *_https_* *cipher* certificate_arn *_certificate_arn *protocol_version
      *protocol_policy security_policy insecure`),
  },
  {
    category: 'public-access',
    paths: names('public public_* publicly_* *_public *_public_* *anonymous* acl acls cors cors_* visibility internal'),
  },
  {
    category: 'deletion-protection',
    paths: names(`
      *deletion_protection* *delete_protection* deletion_policy *termination_protection* *purge_protection* soft_delete*
      prevent_destroy force_destroy force_delete skip_final_snapshot skip_destroy delete_on_termination object_lock*
      *immutability* backup_retention* *delete_retention* point_in_time_recovery* versioning versioning_*`),
  },
  {
    category: 'scope',
    paths: names(`
      region location zone zones availability_zone availability_zones project project_id account_id subscription_id
      tenant_id resource_group_name scope org_id organization_id folder folder_id`),
  },
  {
    category: 'diagnostics',
    paths: names(
      'log logs log_* *_log *_logs *_log_* *logging* *audit* diagnostic* *_diagnostics *monitoring* tracing*',
    ),
  },
  {
    category: 'identity',
    types: names('*_iam_* *_role *_role_binding* *_role_assignment *_service_account *_access_policy vault_policy'),
  },
  {
    category: 'network',
    types: names('*_firewall *_firewall_* *_security_group *_security_group_* *_network_policy*'),
  },
  {
    category: 'unrestorable',
    types: names(`
      *_database *_database_* *_bucket *_volume *_disk *_cluster *_vault *_secret *_repository *_namespace *_namespace_v1
      *_persistent_volume* random_password tls_private_key tls_self_signed_cert`),
  },
];
