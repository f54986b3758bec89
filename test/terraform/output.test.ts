import { describe, expect, test } from '@jest/globals';
import { describeDiagnostic, diagnosticsOf, readable, readStream } from '../../domain/terraform/output.js';
import { captured, ENGINES } from './captured.js';

describe.each(ENGINES)('%s', (engine) => {
  test.each([
    ['init-syntax', 'Missing newline after argument (main.tf:2): An argument definition must end with a newline.'],
    [
      'plan-invalid',
      'Reference to undeclared input variable (main.tf:2): An input variable with the name "z" has not been declared.',
    ],
    [
      'failed',
      "local-exec provisioner error (terraform_data.second, main.tf:7): Error running command 'sh step': exit status 1.",
    ],
  ])('%s gives its error with the place', (name, expected) => {
    const errors = diagnosticsOf(readStream(captured(engine, name)));
    expect(errors.map(describeDiagnostic)).toContainEqual(expect.stringContaining(expected));
  });

  test.each(['init-syntax', 'plan-invalid'])(
    'the source that %s quotes is left out, wherever the output is cut',
    (name) => {
      const output = captured(engine, name);
      expect(output).toContain('hunter2');
      for (let length = 0; length <= output.length; length++) {
        const events = readStream(output.slice(0, length));
        expect(readable(events) + JSON.stringify(diagnosticsOf(events))).not.toContain('hunter2');
      }
    },
  );

  test('a good apply reads as its messages, with no diagnostics', () => {
    const events = readStream(captured(engine, 'applied'));
    expect(diagnosticsOf(events)).toEqual([]);
    expect(readable(events)).toMatch(/^terraform_data.first: Creating\.\.\.$.*^Apply complete! Resources: 2 added/ms);
  });
});
