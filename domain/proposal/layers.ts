import type { FoundRoot } from './findings.js';
import { wordsIn } from './stages.js';

/** The order in which a landing zone is built, and so upgraded. */
export const LAYERS = ['state-backend', 'governance', 'network', 'shared-services', 'kubernetes', 'workloads'] as const;
export type Layer = (typeof LAYERS)[number];

const CLUSTER = /^(azurerm_kubernetes_cluster|aws_eks_cluster|google_container_cluster)$/;
const CLUSTER_MODULE = /(^|[/-])(eks|aks|gke|kubernetes-engine|managedcluster)(\/(aws|azurerm|google))?(\.git)?$/;
const DATA =
  /_(db_instance|rds_cluster|docdb_cluster|dynamodb_table|s3_bucket|efs_file_system|ebs_volume|elasticache_\w+|(opensearch|elasticsearch)_domain|kms_key|storage_account|storage_bucket|managed_disk|key_vault|cosmosdb_account|(mssql|sql|mysql|postgresql)_\w*(server|database|instance)|redis_\w+|bigquery_dataset|spanner_instance)$/;
const COMPUTE =
  /_(instance|autoscaling_group|ecs_service|lambda_function|rds_cluster|virtual_machine\w*|web_app|function_app|container_app|cloud_run\w*|\w*sql\w*_server)$/;
const GOVERNANCE =
  /^(azurerm_(management_group|policy_|subscription_policy)|aws_(organizations_|controltower_|config_|ssoadmin_)|google_(org_policy|organization_|folder))/;
const NETWORK =
  /^(azurerm_(virtual_network|virtual_hub|virtual_wan|firewall|subnet)|aws_(vpc|subnet|ec2_transit_gateway)|google_compute_(sub)?network)$/;
const SERVICES =
  /_(key_vault|container_registry|log_analytics_workspace|dns_zone|ecr_repository|route53_zone|artifact_registry_repository|dns_managed_zone)$/;
const STATE_STORE = /_(storage_account|s3_bucket|storage_bucket)$/;

// A name that says the layer outweighs the resources.
const NAMED: [Layer, RegExp][] = [
  ['state-backend', /\b(tfstate|(state|terraform|tf) (backend|storage|bucket)|(remote|terraform|tf) state)\b/],
  ['governance', /\b(governance|organi[sz]ations?|management groups?|polic(y|ies))\b/],
  ['network', /\b(network|networks|networking|connectivity|vpc|vnet)\b/],
  ['shared-services', /\b(shared|platform|common|core) services\b/],
];

export const holdsData = ({ resourceTypes }: FoundRoot): boolean => resourceTypes.some((type) => DATA.test(type));

export function layerOf({ path, resourceTypes, modules }: FoundRoot): Layer {
  const has = (pattern: RegExp) => resourceTypes.some((type) => pattern.test(type));
  if (has(CLUSTER) || modules.some((source) => CLUSTER_MODULE.test(source))) return 'kubernetes';
  const words = wordsIn(path).join(' ');
  const named = NAMED.find(([, pattern]) => pattern.test(words));
  if (named) return named[0];
  if (has(COMPUTE)) return 'workloads';
  if (has(STATE_STORE) && /(^|\/)[\d._-]*(bootstrap|state|launchpad)(\/|$)/i.test(path)) return 'state-backend';
  if (has(GOVERNANCE)) return 'governance';
  if (/\b(workloads?|apps?|applications?)\b/.test(words)) return 'workloads';
  if (has(NETWORK)) return 'network';
  const onlyServes = has(SERVICES) && !resourceTypes.some((type) => DATA.test(type) && !SERVICES.test(type));
  return onlyServes || /\bshared\b/.test(words) ? 'shared-services' : 'workloads';
}

/** A network alone is any estate. A landing zone also manages its own foundations. */
export const isLandingZone = (layers: Set<Layer>): boolean =>
  layers.has('network') && (layers.has('governance') || layers.has('state-backend'));
