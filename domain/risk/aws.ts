import type { RiskRow } from '../causes/rule-schemas.js';
import { names } from './categories.js';

export const AWS: RiskRow[] = [
  {
    category: 'identity',
    types: names(`
      aws_ssoadmin_* aws_identitystore_* aws_organizations_* aws_ram_* aws_kms_grant aws_lambda_permission
      aws_eks_access_* aws_eks_pod_identity_association aws_lakeformation_permissions aws_cognito_user_pool_client
      aws_cognito_identity_* aws_s3_bucket_ownership_controls`),
  },
  {
    category: 'identity',
    types: ['aws_*'],
    paths: names('access_config grant metadata_options key_name password_policy *_resource_policy'),
  },
  { category: 'secrets', types: ['aws_secretsmanager_secret_version', 'aws_secretsmanager_secret_rotation'] },
  {
    category: 'network',
    types: names(`
      aws_vpc aws_vpc_* aws_subnet aws_default_* aws_route aws_route_table* aws_main_route_table_* aws_network_*
      aws_*_gateway aws_ec2_transit_gateway* aws_ec2_client_vpn_* aws_vpn_* aws_dx_* aws_eip aws_eip_association
      aws_networkfirewall_* aws_route53_record aws_route53_resolver_* aws_lb_listener* aws_alb_listener* aws_waf*`),
  },
  {
    category: 'network',
    types: ['aws_*'],
    paths: names('source_dest_check endpoint_private_access endpoint_configuration web_acl_id'),
  },
  { category: 'encryption', types: names('aws_kms_* aws_*encryption* aws_ebs_default_kms_key aws_acm*') },
  {
    category: 'encryption',
    types: ['aws_*'],
    paths: names('bucket_key_enabled viewer_certificate security_policy_name'),
  },
  {
    category: 'public-access',
    types: names('aws_*public_access* aws_s3_bucket_acl aws_s3_bucket_cors_configuration aws_lambda_function_url'),
  },
  {
    category: 'deletion-protection',
    types: names(
      'aws_s3_bucket_versioning aws_s3_bucket_object_lock_configuration aws_backup_vault_lock_configuration',
    ),
  },
  {
    category: 'deletion-protection',
    types: ['aws_*'],
    paths: names('disable_api_termination delete_automated_backups recovery_window_in_days snapshot_retention_limit'),
  },
  {
    category: 'diagnostics',
    types: names(
      'aws_cloudtrail* aws_flow_log aws_cloudwatch_log_* aws_config_* aws_guardduty_* aws_s3_bucket_logging',
    ),
  },
  {
    category: 'unrestorable',
    types: names(`
      aws_db_instance aws_rds_cluster* aws_dynamodb_table aws_docdb_* aws_neptune_* aws_elasticache_* aws_memorydb_*
      aws_opensearch_domain aws_elasticsearch_domain aws_efs_file_system aws_fsx_* aws_kms_key aws_cognito_user_pool
      aws_route53_zone aws_eip aws_instance aws_sqs_queue aws_kinesis_stream aws_cloudwatch_log_group`),
  },
];
