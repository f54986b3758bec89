/** An object about the size of an aws_instance: thirty attributes, nested blocks, a policy and a secret. */
function valuesOf(index) {
  const id = `i-${index.toString(16).padStart(17, '0')}`;
  const tags = { Name: `web-${index}`, team: 'platform', environment: 'production' };
  return {
    id,
    arn: `arn:aws:ec2:eu-west-1:123456789012:instance/${id}`,
    ...Object.fromEntries(
      Array.from({ length: 20 }, (_, n) => [`setting_${n}`, [null, false, '', n, 'default'][n % 5]]),
    ),
    monitoring: false,
    password: `secret-${id}`,
    policy: JSON.stringify({
      Statement: [{ Effect: 'Allow', Action: 's3:GetObject', Resource: `arn:aws:s3:::${id}/*` }],
    }),
    root_block_device: [{ encrypted: true, iops: 3000, volume_size: 20, volume_type: 'gp2' }],
    security_groups: ['sg-0123456789', 'sg-9876543210'],
    tags,
    tags_all: tags,
  };
}

/**
 * Plan JSON in which 1% has drifted and one object is tainted. As a candidate, every `nth` object has a changed default
 * and all gain `region`. With `refreshed`, that is in resource_drift too, as it is in the first plan after a major upgrade.
 */
export function planJson(count, nth, refreshed = false) {
  const marks = { password: true, root_block_device: [{}], security_groups: [false, false], tags: {}, tags_all: {} };
  const [prior, planned, changes, blocks, drifted] = [[], [], [], [], []];
  for (let index = 0; index < count; index++) {
    const name = `web_${index}`;
    const head = { address: `aws_instance.${name}`, mode: 'managed', type: 'aws_instance', name };
    const provider = { provider_name: 'registry.terraform.io/hashicorp/aws' };
    const before = { ...valuesOf(index), ...(nth && { region: 'eu-west-1' }) };
    const drift = index % 100 === 0 && { monitoring: true };
    const upgrade = index % nth === 0 && {
      root_block_device: [{ ...before.root_block_device[0], volume_type: 'gp3' }],
    };
    const after = { ...before, ...drift, ...upgrade };
    const actions = index === 1 ? ['delete', 'create'] : [drift || upgrade ? 'update' : 'no-op'];
    prior.push({ ...head, ...provider, schema_version: 1, values: before, sensitive_values: marks });
    planned.push({ ...head, ...provider, schema_version: 1, values: after, sensitive_values: marks });
    const change = { actions, before, after, after_unknown: {}, before_sensitive: marks, after_sensitive: marks };
    changes.push({ ...head, ...provider, change });
    if (refreshed) {
      const found = { ...change, actions: ['update'], before: { ...before, region: null }, after: before };
      drifted.push({ ...head, ...provider, change: found });
    }
    blocks.push({ ...head, provider_config_key: 'aws', expressions: { tags: { constant_value: before.tags } } });
  }
  return JSON.stringify({
    format_version: '1.2',
    terraform_version: '1.15.5',
    planned_values: { root_module: { resources: planned } },
    resource_drift: drifted,
    resource_changes: changes,
    prior_state: { values: { root_module: { resources: prior } } },
    configuration: { root_module: { resources: blocks } },
  });
}
