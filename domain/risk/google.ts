import type { RiskRow } from '../causes/rule-schemas.js';
import { names } from './categories.js';

export const GOOGLE: RiskRow[] = [
  {
    category: 'identity',
    types: names(`
      google_service_account* google_org_policy_* google_*organization_policy google_access_context_manager_*
      google_bigquery_dataset_access google_sql_user google_iap_*`),
  },
  {
    category: 'identity',
    types: ['google_*'],
    paths: names(
      'access *oauth_scopes uniform_bucket_level_access enable_legacy_abac workload_metadata_config invoker_iam_disabled',
    ),
  },
  { category: 'secrets', types: ['google_secret_manager_secret_version'] },
  {
    category: 'network',
    types: names(`
      google_compute_network* google_compute_subnetwork google_compute_route* google_compute_*forwarding_rule
      google_compute_*address google_compute_*vpn_* google_compute_*security_policy* google_compute_shared_vpc_*
      google_service_networking_connection google_vpc_access_connector google_dns_record_set`),
  },
  {
    category: 'network',
    types: ['google_*'],
    paths: names('private_cluster_config ip_allocation_policy can_ip_forward networking_mode datapath_provider'),
  },
  { category: 'encryption', types: names('google_kms_* google_compute_*ssl_*') },
  { category: 'public-access', types: names('google_storage_*_acl google_storage_*_access_control') },
  { category: 'public-access', types: ['google_*'], paths: names('ipv4_enabled access_config') },
  { category: 'deletion-protection', types: ['google_resource_manager_lien'] },
  {
    category: 'deletion-protection',
    types: ['google_*'],
    paths: names('retention_policy backup_configuration delete_contents_on_destroy auto_delete enable_drop_protection'),
  },
  { category: 'diagnostics', types: names('google_logging_* google_monitoring_alert_policy') },
  {
    category: 'unrestorable',
    types: names(`
      google_project google_bigquery_dataset google_bigquery_table google_bigtable_* google_spanner_* google_alloydb_*
      google_filestore_instance google_redis_instance google_kms_* google_container_node_pool google_compute_instance
      google_compute_*address google_pubsub_subscription google_dns_managed_zone`),
  },
];
