import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { providerAddress, sameProvider } from '../../domain/provider-address.js';
import { admits, widen } from '../../domain/versions.js';

test.each([
  ['~> 5.0', '5.100.0', true],
  ['~> 5.0', '6.0.0', false],
  ['~> 5', '6.0.0', false],
  ['~>5.1.2', '5.1.9', true],
  ['~> 5.1.2', '5.2.0', false],
  ['5.10', '5.10.0', true],
  ['5.10', '5.10.1', false],
  ['>= 5, != 5.2.0, < 6', '5.2.0', false],
  ['>= 5.0', '6.0.0-beta1', false],
  ['6.0.0-beta1', '6.0.0-beta1', true],
  ['', '1.0.0', true],
])('"%s" admits %s: %s', (constraint, version, expected) => {
  expect(admits(constraint, version)).toBe(expected);
});

test.each([
  ['>= 4.0', '~> 6.0', '>= 4.0'],
  ['~> 5.0', '~> 6.0', '>= 5.0, < 7.0.0'],
  ['>= 4.2, != 5.1.0, < 6', '>= 6.1, < 6.9', '>= 4.2, != 5.1.0, < 6.9'],
  ['= 5.100.0', '6.4.0', '>= 5.100.0, <= 6.4.0'],
  ['~> 7.1', '~> 6.0', '>= 6.4.0, < 8.0.0'],
])('"%s" widened by "%s" is "%s"', (constraint, candidate, expected) => {
  expect(widen(constraint, candidate, '6.4.0')).toBe(expected);
});

test('widening loses no version, gains the new one, and is idempotent', () => {
  const numbers = (minLength) => fc.array(fc.nat(3), { minLength, maxLength: 3 }).map((each) => each.join('.'));
  const term = fc
    .tuple(fc.constantFrom('', '=', '!=', '>', '>=', '<', '<=', '~>'), numbers(1))
    .map((each) => each.join(' '));
  const constraint = fc.array(term, { minLength: 1, maxLength: 3 }).map((terms) => terms.join(','));
  fc.assert(
    fc.property(constraint, constraint, numbers(3), fc.array(numbers(3)), (old, candidate, version, others) => {
      const wide = widen(old, candidate, version);
      const kept = [version, ...others.filter((other) => admits(old, other))];
      expect(kept.filter((each) => !admits(wide, each))).toEqual([]);
      expect(widen(wide, candidate, version)).toBe(wide);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('provider addresses', () => {
  expect(providerAddress('HashiCorp/AWS', 'terraform')).toBe('registry.terraform.io/hashicorp/aws');
  expect(providerAddress('aws', 'tofu')).toBe('registry.opentofu.org/hashicorp/aws');
  expect(providerAddress('example.com/a/b', 'tofu')).toBe('example.com/a/b');
  expect(() => providerAddress('a/b/c/d', 'tofu')).toThrow('not a provider address');
  expect(sameProvider('registry.opentofu.org/hashicorp/aws', 'registry.terraform.io/hashicorp/aws')).toBe(true);
  expect(sameProvider('example.com/hashicorp/aws', 'hashicorp/aws')).toBe(false);
});
