import type { RiskRow } from '../causes/rule-schemas.js';
import { names } from './categories.js';

export const AZURERM: RiskRow[] = [
  {
    category: 'identity',
    types: names(`
      azurerm_role_* azurerm_pim_* azurerm_user_assigned_identity azurerm_federated_identity_credential
      azurerm_*_policy_assignment azurerm_*_authorization_rule azurerm_*_administrator azuread_*`),
  },
  {
    category: 'identity',
    types: ['azurerm_*'],
    paths: names(`
      shared_access_key_enabled local_account_disabled local_user_enabled admin_enabled azuread_administrator
      azure_active_directory* workload_identity_enabled enabled_for_* access_key*_enabled`),
  },
  { category: 'secrets', types: names('azurerm_key_vault_secret azurerm_key_vault_certificate') },
  {
    category: 'network',
    types: names(`
      azurerm_virtual_network* azurerm_subnet* azurerm_route azurerm_route_* azurerm_network_* azurerm_*_network_rule*
      azurerm_nat_gateway* azurerm_private_* azurerm_public_ip* azurerm_lb azurerm_lb_* azurerm_express_route_*
      azurerm_virtual_hub* azurerm_vpn_* azurerm_dns_*_record azurerm_web_application_firewall_policy`),
  },
  {
    category: 'network',
    types: ['azurerm_*'],
    paths: names(
      '*ip_restriction* api_server_access_profile private_cluster_* outbound_* default_outbound_access_enabled',
    ),
  },
  { category: 'encryption', types: names('azurerm_key_vault_key azurerm_*encryption* azurerm_*_customer_managed_key') },
  { category: 'encryption', types: ['azurerm_*'], paths: names('ftps_state client_certificate_*') },
  {
    category: 'public-access',
    types: ['azurerm_*'],
    paths: names('container_access_type cross_tenant_replication_enabled sftp_enabled'),
  },
  { category: 'deletion-protection', types: ['azurerm_management_lock'] },
  {
    category: 'diagnostics',
    types: names('azurerm_monitor_*diagnostic_setting azurerm_log_analytics_* azurerm_*_auditing_policy'),
  },
  {
    category: 'unrestorable',
    types: names(`
      azurerm_storage_account azurerm_storage_container azurerm_storage_share azurerm_*sql*_server azurerm_mssql_*
      azurerm_cosmosdb_* azurerm_redis_cache azurerm_key_vault_key azurerm_kubernetes_cluster_node_pool
      azurerm_container_registry azurerm_resource_group azurerm_public_ip azurerm_log_analytics_workspace
      azurerm_*virtual_machine`),
  },
  {
    category: 'unrestorable',
    types: ['azurerm_subnet'],
    why: 'A subnet that is delegated or in use comes back only after everything in it is removed.',
  },
];
