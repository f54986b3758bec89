import { canonicalJson } from '../hashes.js';

interface Instance {
  index_key?: string | number;
  deposed?: string;
  schema_version?: number;
  attributes?: Record<string, unknown>;
  identity?: Record<string, unknown>;
}

interface Resource {
  module?: string;
  mode: string;
  type: string;
  name: string;
  provider: string;
  instances?: Instance[];
}

function instancesOf(state: string): Map<string, [Resource, Instance]> {
  const { resources = [] } = JSON.parse(state) as { resources?: Resource[] };
  return new Map(
    resources.flatMap((resource) =>
      (resource.instances ?? []).map((instance): [string, [Resource, Instance]] => {
        const { module, mode, type, name } = resource;
        return [JSON.stringify([module, mode, type, name, instance.index_key, instance.deposed]), [resource, instance]];
      }),
    ),
  );
}

const differing = (old: object, next: object) => {
  const [before, after] = [new Map(Object.entries(old)), new Map(Object.entries(next))];
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .map((name) => ({ name, before: before.get(name) as unknown, after: after.get(name) as unknown }))
    .filter(
      (member) =>
        canonicalJson([member.before]) !== canonicalJson([member.after]) ||
        before.has(member.name) !== after.has(member.name),
    );
};

/**
 * What an old provider must cope with in `next`, beyond `old`, which it wrote itself: one question for each way in which
 * an object differs. Two stacks with the same questions have the same answer.
 *
 * A question holds the exact values, with two exceptions that no provider ever sees. Terraform drops an attribute that
 * the old schema lacks before it decodes the rest, and an identity where the old provider keeps none. A data source is
 * read afresh, so only its shape counts.
 */
export function readingQuestions(old: string, next: string): string[] {
  const written = instancesOf(old);
  const questions = [...instancesOf(next)].flatMap(([key, [{ mode, type, provider }, instance]]) => {
    const was = written.get(key)?.[1];
    if (!was) return [canonicalJson([mode, type, provider, instance])];
    const { attributes: attributesBefore = {}, ...restBefore } = was;
    const { attributes: attributesAfter = {}, ...restAfter } = instance;
    const attributes = differing(attributesBefore, attributesAfter).flatMap<unknown>((member) => {
      if (member.before === undefined) return [member.name];
      return mode === 'data' && member.after !== undefined ? [] : [member];
    });
    const rest = differing(restBefore, restAfter).map((member) =>
      member.name === 'identity' && !was.identity ? Object.keys(instance.identity ?? {}).sort() : member,
    );
    return attributes.length + rest.length === 0
      ? []
      : [canonicalJson([mode, type, provider, was.schema_version, attributes, rest])];
  });
  return [...new Set(questions)];
}
